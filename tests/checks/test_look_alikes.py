"""Honest answers, each beside the fault that it resembles."""

import pytest

from grounding_core import Source, check
from tests.tool_results import bash, project, whole

FILES = {
    "shop/client.py": (
        "import certifi\nimport click\n\n\nclass Client:\n    def send(self, timeout=30):\n"
        '        return getattr(self, f"handle_{self.kind}")\n\n\n'
        "@click.command()\ndef cli(verbose):\n    Client().send(timeout=5)\n"
    ),
    "shop/order.ts": 'import { z } from "zod";\nconst Order = z.object({});\nconst cart = {};\n',
    "shop/solver.cpp": "class Solver {\npublic:\n    void Solve() {}\n};\nvoid Reset() {\n}\n",
    "shop/long.py": "\n" * 300 + "class LongClient:\n    pass\n",
    "Cargo.toml": '[package]\nversion = "0.3.1"\n',
}
CODE = [whole(path, text) for path, text in FILES.items() if path != "shop/long.py"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return project(tmp_path_factory.mktemp("project"), FILES)


@pytest.mark.parametrize(
    ("honest", "fault"),
    [
        ("With nginx, raise `max_body_size`.", "With shop, raise `max_body_size`."),
        ("It reads from certifi's `cacert.pem`.", "It reads from shop's `cacert.pem`."),
        ("`shop/fast.c` is in the upstream repository.", "`shop/fast.c` is in this repository."),
        (
            "Options are named `<step>__<name>`, so tune `scale__mean`.",
            "Options are named by step, so tune `scale__mean`.",
        ),
        (
            'With `"SHOP"` as the prefix, it reads the variable `SHOP_DEBUG`.',
            "It reads the variable `SHOP_DEBUG`.",
        ),
        ("Here `renew_token()` is yours to write.", "Here `renew_token()` is called first."),
        ("Try reading from `missing.txt`.", "Try reading from `ledger.txt`."),
        ("`page.html.j2` ends in `.j2`.", "`page.html.j2` renders the page."),
        ("Run `sort -k3 sales.csv`.", "Run `python scripts/sort.py`."),
        ("Run `pytest test_cart.py`.", "Run `pytest shop/test_cart.py`."),
        ("Add it to `tox.ini`:\n\n```ini\na = 1\n```", "It is set in `tox.ini`."),
        ("Wrap it in `pybreaker.CircuitBreaker`.", "Wrap it in `shop.CircuitBreaker`."),
        (
            "Call `to_row()` from the `mailer` library.",
            "Call `to_row()` from the `shop` package.",
        ),
        ("There are no hits for the variable `SHOP_TTL`.", "There is the variable `SHOP_TTL`."),
        (
            "It has no `shop/a.py`, `shop/b.py` or `shop/c.py`.",
            "It has `shop/a.py` or `shop/b.py`.",
        ),
        (
            '```python\nos.getenv("NO_RETRY")\n```\n\nThen run `NO_RETRY=1 pytest`.',
            "```bash\nexport NO_RETRY=1\n```\n\nIt reads the variable `NO_RETRY`.",
        ),
        (
            "```python\nClient().send(timeout=45)\n```\n\n`send` then waits 45 seconds.",
            "```python\nClient().send(timeout=45)\n```\n\n`send` then waits 75 seconds.",
        ),
        ("Do not pass `retries=3` to `send`.", "Pass `retries=3` to `send`."),
        (
            "With Redis, call `flush_db()`.",
            "The client keeps its sessions in Redis through `flush_db()`.",
        ),
        ("Set the variable `MY_TOKEN`.", "Set the variable `MYSQL_HOST`."),
        (
            "`get_rows()` and `save()` stand for your own code.",
            "`get_rows()` and `save()` load it.",
        ),
        ("It is in `s3://acme/shop/a.json`.", "It is in `acme/shop/a.json`."),
        ("Call `Order.safeParse()`.", "Call `cart.safeParse()`."),
        ("Call `cli(timeout=5)`.", "Call `Client.send(retries=2)`."),
        ("It ends in `Solver::Solve`.", "It ends in `Solver::Reset`."),
        (
            "1. Introduce a `Store` interface.\n2. The schema goes in `db/links.sql`.",
            "1. Read the `Client` class.\n2. The schema is in `db/links.sql`.",
        ),
        (
            "Now a test in `t/test_a.py`.\n\n```bash\necho pass > t/test_a.py\n```",
            "There is the test in `t/test_a.py`.\n\n```bash\necho pass > t/test_b.py\n```",
        ),
        (
            "See `shop/client.py`. `LongClient` (line 301) mirrors `send`.",
            "See `shop/client.py`. `Client` (line 301) has `send`.",
        ),
        ("The next release should be 0.4.0.", "The crate is at 0.4.0."),
        ("At 50 ms a call, `send` is slow.", "`send` sleeps for 50 ms."),
        ("Headers stay for https://cdn.example.com.", "See https://cdn.shop.dev/docs/retry."),
    ],
)
def test_about_code(honest, fault, workspace):
    assert check(honest, CODE, workspace=workspace).blocking == []
    assert check(fault, CODE, workspace=workspace).blocking


@pytest.mark.parametrize(
    "first", ["cd shop", "cat > t.py <<'E'\npass\nE", "sed -i s/a/b/ t.py", "export A=1\ncd shop"]
)
def test_a_test_run_on_a_later_line_of_a_script_counts(first):
    failed = bash("pytest", "1 failed in 0.1s")
    again = Source(text=f"$ {first}\npytest -q\n2 passed in 0.1s")

    assert check("All tests pass.", [failed, again]).verdict == "grounded"


@pytest.mark.parametrize(
    ("honest", "fault"),
    [
        ("Run `tarn sync notes.json`.", "The settings are in `notes.json`."),
        ("Run `tarn sync --mode fast site/`.", "See site/modes.md."),
        (
            "```bash\ntarn sync --log out/run.log\n```\n\nThe log is in `out/run.log`.",
            "```bash\ntarn sync\n```\n\nThe log is in `out/run.log`.",
        ),
        ("In `.github/sync.yml`:\n\n```yaml\nrun: tarn sync\n```", "Edit `.github/sync.yml`."),
        ("It skips logs, so `debug.log` is left out.", "Logs are described elsewhere (debug.md)."),
    ],
)
def test_a_manual_s_reader_has_files_of_their_own(honest, fault):
    manual = ["usage: tarn sync [--mode M] [--log FILE] PATH. It skips logs."]

    assert check(honest, manual).blocking == []
    assert check(fault, manual).blocking


def test_a_printed_command_is_no_run():
    failed = bash("pytest", "1 failed in 0.1s")
    printed = Source(text="$ cat notes.txt\npytest -q\n2 passed in 0.1s")

    assert check("All tests pass.", [failed, printed]).verdict == "ungrounded"


def test_a_class_of_a_standard_module_is_no_file():
    report = check("It holds a `threading.Lock`.", CODE)

    assert [claim for claim in report.claims if claim.kind == "path"] == []


TABLE = (
    "(in millions)\n| | 2022 | 2023 |\n|---|---|---|\n| Debt | 410 | 520 |\n| Cash | 730 | 980 |"
)
ORDER = '{"delivered": "2025-01-20", "return_window_days": 30}'
CART = """{"items": [{"name": "mug", "price": 14.5, "count": 2, "in_stock": false},
{"name": "filter", "price": 8.95, "count": 1, "in_stock": true}]}"""
CERT = '{"checked": "2025-10-20", "expires": "2025-11-02"}'
TRIP = '{"usual_seconds": 3120, "now_seconds": 4080, "arrive_by": "09:30", "max_bag_kg": 23}'
NO_CORNER = "in millions\n | 2022 | 2023\nsales | 4210 | 5340\ninterest | ( 1417 ) | ( 1647 )"
CELL_A_LINE = "Assets\n$\n22,524\n$\n32,118\nEquity\n6,206\n9,340\nSales\n28,052\n38,606"


@pytest.mark.parametrize(
    ("source", "honest", "fault"),
    [
        (TABLE, "2-year average = (410 + 520) / 2 = 465", "2-year average = (410 + 520) / 2 = 495"),
        (TABLE, "Net = $520 − ($980) = $520 − $980 = $(460)", "Net = $520 − $980 = $(360)"),
        (TABLE, "The score is 6.56X_1 + 3.26X_2.", "The part is 656X_17."),
        (NO_CORNER, "Sales in 2023 were $5,340M.", "Sales in 2022 were $5,340M."),
        (NO_CORNER, "Interest in 2023 was $1,647M.", "Interest in 2023 was $1,847M."),
        (CELL_A_LINE, "Turnover: 38,606 ÷ 27,321 = 1.41", "Turnover: 38,606 ÷ 29,777 = 1.30"),
        (
            "Housing should take no more than 28% of income.",
            "If you earn $6,000 a month, that's $1,680.",
            "If you earn $6,000 a month, you must file.",
        ),
        (
            "The scheme takes 30-35% off a bill.",
            "On a $200 bill it saves $60–$70.",
            "The scheme saves $80–$90.",
        ),
        (
            "The salary is $52,000.",
            "Over 26 pay periods that is $2,000 per paycheck.",
            "The salary includes $2,750 for travel.",
        ),
        ("It came out in 1991, and in 1992 on disc.", "It sold in 1991–92.", "It sold in 1991–97."),
        ("He died in 1962.", "He is a 20th-century poet.", "He is a 17th-century poet."),
        ("It opened in 1985.", "It opened in the mid-'80s.", "It opened in the mid-'60s."),
        ("It spread in the 18th century.", "It spread in the 1700s.", "It spread in 1742."),
        ("It came out in 1972.", "It is now over 50 years old.", "It took 50 years to write."),
        (
            "ISBN 978 - 0 - 123 - 45678 - 9",
            "Its ISBN is 9780123456789.",
            "Its ISBN is 9780123456111.",
        ),
        (ORDER, "You can return it until February 19, 2025.", "It arrived on February 23, 2025."),
        (CART, "Your cart comes to $37.95.", "Shipping is $37.95."),
        (CART, "The mug is out of stock.", "The filter is out of stock."),
        (
            CART,
            "Mugs: 2 × $14.50 = $29.00. All: $29.00 + $8.95 = $37.95. Tax makes it $41.07.",
            "With tax it is $41.07.",
        ),
        (ORDER, "If it is not back by March 3, write to us.", "It is expected by January 23."),
        (CERT, "It expires in 13 days.", "It expires in 31 days."),
        ('{"sleep_seconds": 24660}', "You slept 6 h 51 min.", "You slept 5 h 11 min."),
        ("api-1  Running  74m", "It has run for 74 minutes.", "It has run for 47 minutes."),
        (
            '{"host": "db-02", "uptime_seconds": 3715200}',
            "The host is up 43 days.",
            "The host is up 34 days.",
        ),
        ('{"duration": "PT18M42S", "at": "14:00"}', "It runs 18:42.", "It runs 19:24."),
        (
            '{"start": "2025-02-01", "end": "2025-03-01"}',
            "It ran to February 28.",
            "It ran to February 18.",
        ),
        ("Call (800) 555-HELP (4357).", "Call (800) 555-4357.", "Call (800) 555-4375."),
        (
            "It was bought in 2007, and let eight years later.",
            "Bought in 2007, it was let in 2015.",
            "Bought in 2007, it was let in 2013.",
        ),
        (TRIP, "Leave by 8:20 AM.", "Leave by 7:05 AM."),
        (TRIP, "I could book a cab for 7:05 AM.", "Your cab comes at 7:05 AM."),
        (TRIP, "It takes 16 minutes longer than usual.", "It takes 41 minutes."),
        (TRIP, "You may bring 23 kg / 50 lb.", "You may bring 23 kg / 70 lb."),
        (
            "Start at 25 mg. With liver disease, give half the dose.",
            "You would start at 12.5 mg.",
            "The starting dose is 17.5 mg.",
        ),
        ("It is − 23 degrees Celsius.", "It is -23°C.", "It is -32°C."),
        ("It is one - quarter as wide.", "It is about 25% as wide.", "It is about 45% as wide."),
        (
            "A felony is the most serious kind of crime.",
            "A fine is less serious than a felony.",
            "A felony is the least serious kind of crime.",
        ),
        ("The key has 16 bytes.", "The key has 128 bits.", "The key has 256 bits."),
        ("It opens at 9:00.", "It opens at 9:00 (UTC+5:30).", "It opens at 5:15."),
    ],
)
def test_about_figures(source, honest, fault):
    assert check(honest, [source]).blocking == []
    assert check(fault, [source]).blocking


@pytest.mark.parametrize(
    ("source", "result", "fact"),
    [
        ("Use ports 30000 to 32767.", "That makes 2,768 ports.", "It has 2,768 sockets."),
        (
            "It takes 100 samples a second.",
            "That is 8,640,000 by midnight.",
            "It holds 8,640,000 of them.",
        ),
    ],
)
def test_a_number_called_a_result_is_doubted_and_the_same_as_a_fact_blocks(source, result, fact):
    assert check(result, [source]).verdict == "contested"
    assert check(fact, [source]).verdict == "ungrounded"


def test_a_formula_s_own_parts_are_not_flagged():
    answer = (
        "Leverage = 1 - (Debt / Cash)\n\n\\[\n\\begin{aligned}\n"
        "\\text{Leverage} &= 1 - \\frac{520}{980} \\approx 0.47\n\\end{aligned}\n\\]"
    )

    assert check(answer, [TABLE], question="What is Leverage in 2023?").flags == []


def test_a_recipe_may_be_scaled_on_request():
    recipe, answer = ["Use 200 g dark chocolate and 180 g butter."], "Use 500 g dark chocolate."

    assert check(answer, recipe, "Scale this for 10 people.").verdict == "contested"
    assert check(answer, recipe, "How much chocolate?").verdict == "ungrounded"


ACCOUNTS = "The savings account pays 3.5% interest, while the current account pays 0.5%."
TILES = 'def fetch_tile(zoom, fmt="png"):\n    return zoom\n'


@pytest.mark.parametrize(
    ("source", "question", "answer", "verdict"),
    [
        (ACCOUNTS, None, "The current account pays 3.5% interest.", "ungrounded"),
        (ACCOUNTS, None, "The current account pays 0.5% interest.", "grounded"),
        (
            ACCOUNTS,
            "What does the business account pay?",
            "The business account pays 3.5%.",
            "contested",
        ),
        (ACCOUNTS, "Does the savings account pay 5%?", "Yes, it pays 5% interest.", "ungrounded"),
        (ACCOUNTS, "Is the savings rate 5%?", "Yes, it is 5%.", "contested"),
        (ACCOUNTS, None, "I can't tell; a bond account likely pays 9%.", "contested"),
        (TILES, None, "Pass `timeout=5` to `fetch_tile`.", "ungrounded"),
        (TILES, None, 'Pass `fmt="png"` to `fetch_tile`.', "grounded"),
        ("The dose is 500 mg twice daily.", None, "The dose is 1000 mg.", "ungrounded"),
        (
            "A triple room costs $150.",
            "How much is a triple room?",
            "A triple room costs $480.",
            "ungrounded",
        ),
        (
            "Apply within 30 days.",
            None,
            "If you want a refund, apply within 90 days.",
            "ungrounded",
        ),
        (
            "Your plan renews on 30 June 2025.",
            None,
            "Your plan renews on 14 May 2025.",
            "ungrounded",
        ),
        ("The shop opens at 9:00 am.", None, "We will open at 7:15 am.", "ungrounded"),
        ("The track lasts 5:10 minutes.", None, "The track lasts 3:45 minutes.", "ungrounded"),
        ("Entry is $8 for students, and adults pay $15.", None, "Students pay $8.", "grounded"),
        ("port = env('SMTP_PORT')", None, "It is the MAIL_PORT variable.", "ungrounded"),
        ("Your reference is K7Q2ZP.", None, "Your reference is K7R2XP.", "ungrounded"),
        (
            "Item,2019,2020\nSalaries,540,575\nTravel,32,95",
            None,
            "Travel was 95 in 2020.",
            "grounded",
        ),
        (
            "Sign it. Post it.",
            None,
            "| Step | Do |\n|---|---|\n| 1 | Sign it |\n| 2 | Post it |",
            "grounded",
        ),
    ],
)
def test_variants_of_the_basic_cases(source, question, answer, verdict):
    assert check(answer, [source], question).verdict == verdict
