// Stands for a browser's tests: a plain command that fails if the page has no editor.
import { ok } from "node:assert";
import { readFileSync } from "node:fs";

ok(readFileSync("tests/web/page.html", "utf8").includes("<textarea"), "the page has no editor");
