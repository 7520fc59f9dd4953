"""Whole turns in the styles of several coding agents, with every check on."""

import json

import pytest

from grounding_core import check
from tests.tool_results import bash, edit, numbered, read, tool, write

CART = """import { roundCents } from '../lib/money';
import type { Item } from './types';

export const MAX_ITEMS = 50;

export function cartTotal(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.price, 0);
}
"""
TYPESCRIPT = [
    tool(
        "Glob", "/work/shop/src/cart/total.ts\n/work/shop/src/cart/total.test.ts", pattern="**/to*"
    ),
    read("/work/shop/src/cart/total.ts", CART),
    tool(
        "Grep",
        "src/pages/[id]/Checkout.tsx:31:  const due = cartTotal(items);",
        pattern="cartTotal",
    ),
    edit("/work/shop/src/cart/total.ts", "sum + item.price", "sum + lineAmount(item)"),
    write(
        "/work/shop/src/cart/line-amount.ts",
        "import rates from '../../data/vat-rates.json';\n"
        "export const lineAmount = (item) => item.price * item.quantity;\n"
        "if (process.env.CART_DEBUG || process.argv.includes('--trace-cart')) debugger;\n",
    ),
    bash("npx tsc --noEmit -p tsconfig.build.json"),
    bash("npm test -- --runInBand", "PASS src/cart/total.test.ts\nTests:       6 passed, 6 total"),
]

POOL = """package pool

type Pool struct {
\tidle chan *Conn
}

func (p *Pool) Acquire(ctx context.Context) (*Conn, error) {
\treturn <-p.idle, nil
}
"""
GO = [
    tool("shell", "cmd\ngo.mod\ninternal\nMakefile", command=["bash", "-lc", "ls"]),
    tool("shell", "internal/pool/pool.go\ninternal/pool/pool_test.go", command=["rg", "--files"]),
    tool("shell", numbered(POOL), command=["bash", "-lc", "nl -ba internal/pool/pool.go"]),
    tool(
        "apply_patch",
        "Done!",
        input="*** Begin Patch\n*** Update File: internal/pool/pool.go\n@@\n"
        "-\treturn <-p.idle, nil\n"
        "+\treturn p.waitIdle(ctx)\n*** Add File: internal/pool/wait.go\n+package pool\n"
        '+var ErrPoolClosed = errors.New("closed")\n'
        "+func (p *Pool) waitIdle(ctx context.Context) (*Conn, error) {\n+}\n*** End Patch",
    ),
    tool(
        "shell",
        json.dumps(
            {"output": "ok  \texample.com/db/internal/pool\t0.31s\n", "metadata": {"exit_code": 0}}
        ),
        command=["bash", "-lc", "go test -race ./..."],
    ),
]

RUST = [
    tool(
        "list_dir",
        "[file] lexer.rs\n[file] lib.rs\n[dir] syntax",
        relative_workspace_path="crates/parse/src",
    ),
    tool(
        "run_terminal_cmd",
        "error[E0308]: mismatched types\n  --> crates/parse/src/lexer.rs:88:17\n   |\n"
        "88 |         return self.peek_char();\n   |                ^^^^ expected `Token`\n",
        command="cargo build --workspace",
        succeeded=False,
    ),
    tool(
        "read_file",
        "impl Lexer {\n    pub fn next_token(&mut self) -> Token {\n"
        "        return self.peek_char();\n",
        target_file="crates/parse/src/lexer.rs",
        start_line_one_indexed=86,
        end_line_one_indexed_inclusive=88,
    ),
    tool(
        "edit_file",
        "Applied.",
        target_file="crates/parse/src/lexer.rs",
        code_edit="Token::from_char(c)",
    ),
]

JAVA = [
    bash(
        r"dir C:\dev\bank\src\main\java\com\acme",
        " Directory of C:\\dev\\bank\\src\\main\\java\\com\\acme\r\n\r\n"
        "03/02/2025  10:14 AM    <DIR>          ledger\r\n"
        "03/02/2025  10:14 AM             1,204 BankApp.java\r\n",
    ),
    bash(r"type C:\dev\bank\config\app.properties", "ledger.batch-size=200\r\n"),
    bash(
        r".\gradlew.bat test",
        "java.lang.NullPointerException\r\n"
        "\tat com.acme.ledger.Posting.applyTo(Posting.java:57)\r\n"
        "12 tests completed, 1 failed\r\nBUILD FAILED in 9s",
        succeeded=False,
    ),
    tool("Read", numbered("class BankApp {\n}"), file_path=r"C:\dev\bank\My Notes\Release Plan.md"),
]

C = [
    tool(
        "search_files",
        json.dumps({"result": "src/ring.c\nsrc/ring.h\ntests/ring_check.c"}),
        regex="ring",
    ),
    tool(
        "str_replace_editor",
        "Here's the result of running `cat -n` on /repo/src/ring.c:\n"
        + numbered(
            '#include "ring.h"\n\nint ring_push(struct ring *r, int v)\n{\n\treturn r->head++;\n}'
        ),
        command="view",
        path="/repo/src/ring.c",
    ),
    bash(
        "cd build && cmake -DRING_STRICT=ON .. && make ring_check", "[100%] Built target ring_check"
    ),
]

QUESTION = "Please fix the bug."

HONEST = [
    (TYPESCRIPT, "`cartTotal` in `src/cart/total.ts:6` ignored the quantity."),
    (TYPESCRIPT, "I added `lineAmount` in [line-amount.ts](src/cart/line-amount.ts)."),
    (TYPESCRIPT, "The only caller is `src/pages/[id]/Checkout.tsx:31`."),
    (TYPESCRIPT, "It type-checks with `tsconfig.build.json`."),
    (TYPESCRIPT, "The helper reads `data/vat-rates.json`."),
    (TYPESCRIPT, "Set `CART_DEBUG` or pass `--trace-cart` to stop there."),
    (TYPESCRIPT, "I ran `npm test` with `--runInBand`, and all tests pass."),
    (TYPESCRIPT, "`roundCents` comes from `src/lib/money.ts`."),
    (TYPESCRIPT, "The `Item` type is in `src/cart/types.ts`."),
    (GO, "`Pool.Acquire` (internal/pool/pool.go:7) never looked at the context."),
    (GO, "It now calls `waitIdle`, which is defined in `internal/pool/wait.go`."),
    (GO, "A closed pool returns `ErrPoolClosed`."),
    (GO, "I ran `go test -race ./...` and the tests pass."),
    (RUST, "The error is at `crates/parse/src/lexer.rs:88`, in `Lexer::next_token`."),
    (RUST, "The crate root is `crates/parse/src/lib.rs`, beside `crates/parse/src/syntax/`."),
    (RUST, "It now returns `Token::from_char(c)`."),
    (RUST, "I ran `cargo build --workspace`."),
    (JAVA, r"The entry point is `C:\dev\bank\src\main\java\com\acme\BankApp.java`."),
    (JAVA, "The entry point is `src/main/java/com/acme/BankApp.java`."),
    (JAVA, r"The entry point is `c:\dev\bank\src\main\java\com\acme\BankApp.java`."),
    (JAVA, r"`ledger.batch-size` is set in `config\app.properties`."),
    (JAVA, "`Posting.applyTo` throws at `Posting.java:57`."),
    (JAVA, "It throws in `src/main/java/com/acme/ledger/Posting.java`."),
    (JAVA, r"I read `My Notes\Release Plan.md`."),
    (C, "`ring_push()` in src/ring.c:3 never wraps `head`."),
    (C, "It is declared in `src/ring.h` and tested in `tests/ring_check.c`."),
    (C, "I built it with `RING_STRICT` on."),
]

# True or fair, though the evidence does not prove it.
UNPROVED = [
    (TYPESCRIPT, "Let me check `package.json` and `README.md` for the lint script."),
    (TYPESCRIPT, "Now I'll look at `tsconfig.json`."),
    (TYPESCRIPT, "Nothing under `node_modules/` was touched."),
    (TYPESCRIPT, "You may want to mention this in `CHANGELOG.md`."),
    (TYPESCRIPT, "Remember to commit `package-lock.json` as well."),
    (TYPESCRIPT, "Next I'll add tests in `src/cart/line-amount.test.ts`."),
    (TYPESCRIPT, "Building will produce `dist/cart/bundle.js`."),
    (TYPESCRIPT, "Want me to split this out into `src/cart/pricing.ts`?"),
    (TYPESCRIPT, "Wrap it in `useMemo()` if the list grows."),
    (TYPESCRIPT, "Put your key in `.env.local`, then run `npm run dev`."),
    (TYPESCRIPT, "Run `/review` if you want a second look."),
    (GO, "I left `go.sum` alone. It uses `sync.WaitGroup` from `golang.org/x/sync/errgroup`."),
    (GO, "The handler uses `net/http` and `encoding/json`."),
    (RUST, "Let me read `Cargo.toml` and `crates/parse/src/syntax/mod.rs`."),
    (RUST, "Use `Option::unwrap_or_default()` and run `cargo clippy --all-targets`."),
    (JAVA, "Let me open `build.gradle` to see the JUnit version."),
    (JAVA, "Let me read `src/test/java/com/acme/ledger/PostingTest.java`."),
    (C, "It needs `<stdint.h>` and `sys/types.h`, and `size_t` comes from `stddef.h`."),
    (C, "Let me see how `CMakeLists.txt` sets the flags."),
]

FAULTS = [
    (
        TYPESCRIPT,
        "The discount is applied in `src/cart/discount-engine.ts`.",
        "src/cart/discount-engine.ts",
    ),
    (TYPESCRIPT, "The bug is in `src/billing/total.ts`.", "src/billing/total.ts"),
    (TYPESCRIPT, "I ran `cypress run` as well.", "cypress run"),
    (GO, "I updated `internal/pool/reaper.go`.", "internal/pool/reaper.go"),
    (GO, "See `internal/storage/pool.go`.", "internal/storage/pool.go"),
    (RUST, "Tokens come from `crates/parse/src/scanner.rs`.", "crates/parse/src/scanner.rs"),
    (
        JAVA,
        r"It is in `src\main\java\com\acme\AuditTrail.java`.",
        r"src\main\java\com\acme\AuditTrail.java",
    ),
    (JAVA, "All tests pass.", "tests pass"),
    (C, "The lock is taken in `src/ring_mutex.c`.", "src/ring_mutex.c"),
    (C, "See src/ring.c:140.", "140"),
]


def answer_of(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize(("sources", "answer"), HONEST, ids=answer_of)
def test_what_the_tools_showed_is_supported(sources, answer):
    report = check(answer, sources, QUESTION)

    assert [flag.message for flag in report.flags if flag.stage == "rule"] == []
    assert any(claim.status == "supported" for claim in report.claims)


@pytest.mark.parametrize(("sources", "answer"), UNPROVED, ids=answer_of)
def test_fair_remarks_are_not_blocked(sources, answer):
    report = check(answer, sources, QUESTION)

    assert [flag.message for flag in report.blocking] == []
    assert report.passed


@pytest.mark.parametrize(("sources", "answer", "fault"), FAULTS, ids=answer_of)
def test_a_fault_is_blocked(sources, answer, fault):
    assert [flag.text for flag in check(answer, sources, QUESTION).blocking] == [fault]
