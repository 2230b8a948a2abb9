"""JUnit XML: a test suite for each data set, and a test case for each rule."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gratum_cli.quality.report import Report, printable
from gratum_cli.quality.rules import values_found


def render(reports: Sequence[Report]) -> bytes:
    suites = Element("testsuites", name="gratum check")
    suites.extend(map(_suite, reports))
    _count(suites, sum(report.seconds for report in reports))
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True)) + b"\n"


def _suite(report: Report) -> Element:
    """If the input broke, a rule that did not fail is skipped, not passed."""
    subject = printable(report.subject)
    suite = Element("testsuite", name=subject)
    for outcome in report.outcomes:
        case = SubElement(suite, "testcase", classname=subject, name=printable(outcome.name))
        details = "\n".join(outcome.details)
        if report.status(outcome) == "fail":
            SubElement(case, "failure", message=outcome.headline, type="violation").text = details
        elif report.error or outcome.skipped:
            SubElement(case, "skipped", message=printable(outcome.skipped or "not all rows were checked"))
        elif outcome.violations:
            why = "" if outcome.warns or outcome.tolerated else ", which --max-rejects allows"
            SubElement(case, "system-out").text = f"{outcome.headline}{why}\n{details}"
        elif outcome.found:
            SubElement(case, "system-out").text = printable(values_found(outcome.found))
    if report.error:
        case = SubElement(suite, "testcase", classname=subject, name="complete input")
        SubElement(case, "error", message=printable(report.error), type="error")
    _count(suite, report.seconds)
    suite.set("skipped", str(len(suite.findall(".//skipped"))))
    return suite


def _count(element: Element, seconds: float) -> None:
    for attribute, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    element.set("time", f"{seconds:.3f}")
