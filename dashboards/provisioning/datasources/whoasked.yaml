apiVersion: 1
datasources:
  - name: whoasked
    uid: whoasked
    type: whoasked-audit-datasource
    access: proxy
    url: $WHOASKED_URL
    jsonData:
      publicUrl: $WHOASKED_PUBLIC_URL
    secureJsonData:
      token: $WHOASKED_TOKEN
