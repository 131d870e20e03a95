jobs:
  - agent: clerk
    tools:
      refund_order: {calls: 31, args: {order: [get_order.order]}}
