organization: {domains: [example.com]}
