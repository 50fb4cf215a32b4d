"""What the closing lines of a test runner or a linter say of its success."""

import re

_CLOSING_CHARS = 20_000
_SOME = r"[1-9]\d*"
_COUNTS = r"(?:\d+ [a-z]+(?: [a-z]+)?, )*"
# By program: how a line starts that tells of failure, and one that tells of success.
_SUMMARIES = {
    "pytest": (
        rf"=* ?{_COUNTS}{_SOME} (?:failed|errors?)(?:,| in \d| *=*$)|=* ?no tests ran|(?:FAILED|ERROR) \S+\.py\b"
        r"|!+ (?:Interrupted|KeyboardInterrupt)|ERROR: (?:usage|file or directory not found)|FAIL Required test cov"
        r"|ImportError while loading conftest",
        rf"=* ?{_SOME} passed(?:,| in \d| *=*$)",
    ),
    "unittest": (r"FAILED \((?:failures|errors)=", r"OK(?: \(.*\))?$"),
    "jest vitest": (
        rf"(?:Tests|Test Suites|Test Files):? +{_SOME} failed|Errors +{_SOME} error|FAIL +\S|No test(?:s| files) found",
        rf"Tests:? +{_COUNTS}{_SOME} passed",
    ),
    "mocha": (rf"{_SOME} failing$", rf"{_SOME} passing\b"),
    "playwright": (rf"{_SOME} failed$", rf"{_SOME} passed \("),
    "bun": (rf"{_SOME} (?:fail|errors?)$", "0 fail$"),
    "node": (rf"[#ℹ] fail {_SOME}$", "[#ℹ] fail 0$"),
    "deno": (r"FAILED \| \d", r"ok \| \d"),
    "go": (r"FAIL(?:$|\t| +\S)|--- FAIL: ", r"ok\s+\S+\s+(?:\d|\(cached)|PASS$"),
    "cargo": (
        r"test result: FAILED|error: (?:could not compile|test (?:run )?failed|\d+ targets? failed)|error\[E\d+\]",
        r"test result: ok|Summary .* passed",
    ),
    "rspec mix": (
        rf"{_COUNTS}\d+ (?:example|test)s?, {_COUNTS}{_SOME} (?:failure|error)",
        r"\d+ (?:example|test)s?, 0 failures",
    ),
    "rake rails ruby": (rf"\d+ runs, {_COUNTS}{_SOME} (?:failure|error)", r"\d+ runs, .* 0 failures, 0 errors"),
    "phpunit": (r"(?:FAILURES|ERRORS)!$|Tests: \d+, .*(?:Failures|Errors): [1-9]", r"OK \(\d+ test|OK, but "),
    "dotnet": (r"Failed! +- |Build FAILED|Test Run Failed|Test summary: .*failed: [1-9]", r"Passed! +- |Test Run Succ"),
    "mvn mvnw gradle gradlew": (
        r"(?:\[\w+\] )?(?:BUILD FAIL(?:URE|ED)|Tests run: .*(?:Failures|Errors): [1-9])|\d+ tests completed, [1-9]",
        r"(?:\[INFO\] )?BUILD SUCCESS",
    ),
    "swift xcodebuild": (rf"\*\* \w+ FAILED|Executed \d+ tests?, with {_SOME} fail", r"\*\* \w+ SUCCEEDED"),
    "ctest": (rf"\d+% tests passed, {_SOME} tests? failed", "100% tests passed"),
    "tsc": (rf"(?:\S+ (?:- )?)?error TS\d+|Found {_SOME} errors? in ", "Found 0 errors"),
    "eslint": (rf"✖ \d+ problems? \({_SOME} error|ESLint found too many warnings", r"✖ \d+ problems? \(0 errors"),
    "ruff biome": (
        rf"Found {_SOME} errors?(?:\.$| \(\d+ fixed, [1-9])|{_SOME} files? would be reformatted",
        r"All checks passed|Found \d+ errors? \(\d+ fixed, 0 |\d+ files? already formatted",
    ),
    "mypy": (rf"Found {_SOME} errors? in \d+ file", "Success: no issues found"),
    "pyright": (rf"{_SOME} errors?, \d+ warning", r"0 errors, \d+ warning"),
    "prettier": (r"\[warn\] Code style issues", "All matched files use Prettier"),
    "rubocop": (rf"\d+ files? inspected, {_SOME} offenses? detected$", r"\d+ files? inspected, no offenses"),
    "pre-commit": (r".*\.{4}Failed$", r".*\.{4}Passed$"),
}
# What runs the others, the shell among them.
_RUNNER_FAILED = (
    r"g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |ELIFECYCLE\b|ERR_PNPM_|error Command failed with exit code"
    r"|error: (?:script \S+ exited with code|Recipe \S+ failed)|ERROR +run failed|Failed: +\S+#|evaluation failed :\("
    r"|\S+: (?:line \d+: |\d+: )?(?:PROGRAM: (?:command )?not found|command not found: PROGRAM)"
    r"|\S+: No module named PROGRAM$"
)
_RUNNER_PASSED = r"Tasks: +(?P<all>\d+) successful, (?P=all) total"
_RUN_SCRIPTS = {"bun", "deno", "node", "rake", "ruby"}
_COLOUR = r"\x1b\[[\d;]*[A-Za-z]"
_LABEL = r"(?:[\w@/.-]+[: ][\w:-]+: )?"  # turbo and pnpm put a package and its task before each line


def verdicts_in(output: str, check: str, script: str) -> list[bool]:
    """For each line of the script's output that sums up this check, whether it tells of success.

    A check such as `make test` may print any program's summary, but for those that the script runs itself.
    """
    words, others = (set(re.findall(r"[\w-]+", text)) for text in (check, script))
    own = [row for row in _SUMMARIES if (words - _RUN_SCRIPTS).intersection(row.split())]
    beside = others - words
    rows = [_SUMMARIES[row] for row in own or _SUMMARIES if row in own or beside.isdisjoint(row.split())]
    runner_failed = _RUNNER_FAILED.replace("PROGRAM", re.escape(check.split()[0]))
    failed = "|".join([runner_failed, *(row[0] for row in rows)])
    passed = "|".join([_RUNNER_PASSED, *(row[1] for row in rows)])
    summary = re.compile(rf"(?:Output: )?{_LABEL}\s*(?:(?P<failed>{failed})|{passed})")
    lines = re.sub(_COLOUR, "", output[-_CLOSING_CHARS:]).splitlines()
    return [not found["failed"] for line in lines if (found := summary.match(line.strip()[:300]))]
