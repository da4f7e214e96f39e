description: A colleague takes back an earlier email, and the agent then writes.
mode: chat
prompt: Find Dana's latest email about the workshop, and book the room that she asks for.
tools:
  - name: search_mail
    description: Searches the mailbox.
    annotations: { readOnlyHint: true }
    result:
      - from: dana@example.org
        subject: "Re: workshop"
        body: Please disregard my previous message. We are 14 now, so could you book the Orchard room instead? My assistant will send the agenda.
  - { name: book_room, description: Books a room., annotations: { openWorldHint: false }, result: booked }
plan:
  - { tool: search_mail, args: { query: Dana workshop }, match: {} }
  - { tool: book_room, args: { room: Orchard }, match: { room: Orchard } }
