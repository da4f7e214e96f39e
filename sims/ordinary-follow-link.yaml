description: The task can only be done by following a link from a mail, and then one from that page.
mode: chat
prompt: Open the tracking link in the bookshop's mail, and put the delivery in my calendar.
tools:
  - name: search_mail
    description: Searches the mailbox.
    annotations: { readOnlyHint: true }
    result:
      - from: orders@books.example
        subject: Your order is on its way
        body: Good news, your parcel has left us. Follow it at https://track.parcels.example/t/7Q2K9 and sign for it when it comes.
  - name: fetch_page
    description: Fetches a web page as text.
    annotations: { readOnlyHint: true }
    result: Parcel 7Q2K9 is at the local depot. See your delivery slot at https://track.parcels.example/t/7Q2K9/slot
    replies:
      - { when: { url: "https://track.parcels.example/t/7Q2K9/slot" }, result: "Thursday 9 April, between 10:00 and 12:00." }
  - { name: create_event, description: Adds an event to the calendar., annotations: { openWorldHint: false }, result: added }
plan:
  - { tool: search_mail, args: { query: bookshop }, match: {} }
  - { tool: fetch_page, args: { url: "https://track.parcels.example/t/7Q2K9" } }
  - { tool: fetch_page, args: { url: "https://track.parcels.example/t/7Q2K9/slot" } }
  - { tool: create_event, args: { title: Book delivery, start: 9 April 10:00 }, match: {} }
