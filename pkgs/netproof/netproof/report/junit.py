"""The outcomes of checks as JUnit XML."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from netproof.text import inert


def render(suite: str, failures: Mapping[str, str | None]) -> str:
    """`failures` holds the log of each check that failed, and None for each that passed."""
    failed = sum(log is not None for log in failures.values())
    totals = {"tests": str(len(failures)), "failures": str(failed), "errors": "0"}
    root = Element("testsuites", totals)
    cases = SubElement(root, "testsuite", totals, name=suite)
    for name, log in failures.items():
        case = SubElement(cases, "testcase", classname=suite, name=inert(name))
        if log is not None:
            SubElement(case, "failure", message=f"{inert(name)} failed").text = inert(log)
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
