// Runs a wasm module's `main`. Its output has no final newline, unlike the interpreter's.
import { readFileSync } from "node:fs";

const lines = [];
let cause = "unknown";
const env = {
  print: (value) => lines.push(value),
  blame(address) {
    const bytes = Buffer.from(instance.exports.memory.buffer, address);
    cause = bytes.toString("utf8", 0, bytes.indexOf(0));
  },
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { env });
try {
  process.exitCode = instance.exports.main();
} catch (error) {
  if (!(error instanceof WebAssembly.RuntimeError)) throw error;
  lines.push(`trap: ${cause}`);
  process.exitCode = 70;
}
process.stdout.write(lines.join("\n"));
