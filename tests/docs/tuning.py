import json
from pathlib import Path

from grounding_audit import audit_logs

FEE = "The fee is $40."


def given():
    judged = [(FEE, False)] * 30 + [("See https://a.test/x.", False)] * 10
    rows = [
        {"question": "Fee" + "?" * number, "answer": answer, "contexts": [FEE], "hallucinated": bad}
        for number, (answer, bad) in enumerate(judged + [("The fee is $45.", True)] * 20)
    ]
    Path("last-week.jsonl").write_text("\n".join(map(json.dumps, rows)))
    audit_logs("last-week.jsonl", out="audit")
    return {}
