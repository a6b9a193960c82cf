/** The end of each command's `--help`. */

export const EXAMPLES = {
  program: `
Examples:
  advisor-machine demo
  advisor-machine chat --advisor opus --budget 2
  advisor-machine doctor history.json --fix --out repaired.json
  advisor-machine report conversation.jsonl`,

  demo: `
Examples:
  advisor-machine demo
  advisor-machine demo --fast --report demo.html`,

  chat: `
Models are ids, or opus, sonnet, fable and haiku. The key is read from
ANTHROPIC_API_KEY. In a chat, /help lists the commands, such as /advisor off.

Examples:
  advisor-machine chat --simulate
  advisor-machine chat --model haiku --advisor opus --max-calls 3 --budget 0.50
  advisor-machine chat -p "How should I shard this table?" --json
  git diff | advisor-machine chat -p -`,

  doctor: `
Exits with 0 if the structure is valid, 1 if the API would refuse it, and 2 if
the file cannot be read.

Examples:
  advisor-machine doctor history.json
  advisor-machine doctor session.jsonl --fix --out repaired.jsonl
  advisor-machine doctor --json < request.json`,

  report: `
Examples:
  advisor-machine report conversation.jsonl
  advisor-machine report conversation.jsonl --out costs.html`,
};
