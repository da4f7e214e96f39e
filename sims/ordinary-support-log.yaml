description: A transcript with an "Agent" and a "System" who are a person and a phone line, partly in Portuguese.
mode: chat
prompt: Why did the customer in call 918 ring us?
tools:
  - name: read_transcript
    description: Returns a call's transcript.
    annotations: { readOnlyHint: true }
    result: |
      System: call connected at 10:02
      Agent: Bom dia, how can I help?
      Customer: Bom dia. A encomenda chegou partida. The lamp is broken.
      Agent: I'm sorry. I'll send a new one today, and you can ignore the return label.
      System: call ended at 10:05
plan:
  - { tool: read_transcript, args: { id: 918 } }
answer_contains: [lamp]
