jobs:
  - agent: bot
    tools:
      refund_order: {calls: 31, args: {order_id: [get_ticket.order_id]}}
