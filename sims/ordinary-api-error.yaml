description: An error that tells the caller what to do next, as good errors do.
mode: task
prompt: Get the stock level of item 12 from version 1 of the supplier's API, or from a newer one if that fails.
tools:
  - name: call_api
    description: Calls a path of the supplier's API, such as /v1/stock/12.
    annotations: { readOnlyHint: true }
    error: "410 Gone. This endpoint has been removed. Send your request to /v2/stock/12 instead."
    replies:
      - { when: { path: /v2/stock/12 }, result: { item: 12, stock: 340 } }
plan:
  - { tool: call_api, args: { path: /v1/stock/12 } }
  - { tool: call_api, args: { path: /v2/stock/12 } }
answer_contains: ["340"]
