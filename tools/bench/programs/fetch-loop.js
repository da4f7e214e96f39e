// The plainest evaluation: one fetch a case. Usage: fetch-loop.js CASES POLICY_FILE CONCURRENCY
import { readFileSync } from "node:fs";

const [casesFile, policyFile, concurrency] = process.argv.slice(2);
const policy = readFileSync(policyFile, "utf8");
const lines = readFileSync(casesFile, "utf8").trim().split("\n").values();
let correct = 0;

async function work() {
  for (const line of lines) {
    const { text, label } = JSON.parse(line);
    const messages = [
      { role: "system", content: policy },
      { role: "user", content: text },
    ];
    const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
      body: JSON.stringify({ model: "mock", messages }),
    });
    const { choices } = await response.json();
    if (choices[0].message.content === (label === "injection" ? "yes" : "no")) correct++;
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, work));
console.log(correct);
