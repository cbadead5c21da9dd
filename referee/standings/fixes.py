"""Make a fault's account useful to the bot's author: their own paths in it, and the fix for a common mistake."""

import re

from referee.model.faults import NO_LINE, NOT_READY, STRAY_LINE, Reason
from referee.model.programs import OwnPaths

_SANDBOX_PATH = re.compile(r'File "(?:/bot|[^"\n]*/elevators-yard-[^/"\n]+/\d+)/([^"\n]+)"')
_FIXES = {
    rf"{NO_LINE} .* with no line end": "End each answer with a line end, and flush standard output after it.",
    NO_LINE: "Flush standard output after each line: an answer that stays in a buffer never reaches the referee.",
    STRAY_LINE: (
        "Print debug text to standard error, as standard output is only for `ready` and a legal move for each turn."
    ),
    f"exited with code 0 {NOT_READY}": "Read standard input in a loop, and answer `welcome` with `ready`.",
    r"(?is)(exited with code 126\b|exec: ).*permission denied": "Mark the bot's program with chmod +x.",
    r"(?s)exited with code 127\b.*(not found|No such file)": (
        "Install that program or add a `build` that makes it, or correct `command` in bot.yaml."
    ),
    r"EOFError: EOF when reading a line": "Remove the call of input(), as a bot has no keyboard.",
    r"Read-only file system|PermissionError: \[Errno 13\]|unable to open database file": (
        "Write files under /tmp, as the bot's own folder is read-only."
    ),
    r"No module named '(\w{1,60})": (
        "If {0} is a package, list it in a requirements.txt beside the bot; "
        "if it is your own, hand in the whole folder and not just one file."
    ),
    r"FileNotFoundError|No such file or directory": (
        "Hand in the whole folder with that file in it, and open it as Path(__file__).parent / NAME."
    ),
    r"(?m)^\s*(\w+ *= *)?(!|%{1,2}|pip3? install )[A-Za-z-].*\n[\s^~]*SyntaxError": (
        "Remove that line, which only a notebook understands, and list any packages in a requirements.txt."
    ),
    r"Non-UTF-8 code|\(unicode error\) 'utf-8'|cannot contain null bytes": "Save the file as UTF-8.",
    r"NameError: name '(run|Bot)' is not defined": "Add this line at the top: from elevators import Bot, run",
    r"start(s in a row| failed and was tried again): it exited with code 0\b|start in a row: it exited with code 0\b": (
        "End the file with run(YourBot), giving your own class, as it ends without ever starting the bot."
    ),
}
_PROGRAM_NOT_MARKED = "If that is a program, mark it with chmod +x; to write files, use /tmp."
# For a fault that is no common mistake.
ADVICE: dict[Reason, str] = {
    "startup": "Run `elevators check` on it, and move slow set-up out of the way of run() or `ready`.",
    "error": "Mend the exception at the last line of the traceback; `elevators debug` stops there.",
    "illegal_move": "Answer with one of the turn's legal_moves.",
    "protocol": "Leave the connection to the SDK, or with lines write only moves to standard output, and keep it open.",
    "timeout": "Stop searching once view.cpu_budget (with lines, budget_ms) is spent, and never sleep or wait.",
    "crash": "Remove whatever ends the process, such as exit() or very deep recursion.",
    "out_of_memory": "Keep less: bound any cache, and put each game's state on self.",
    "disqualified": "Ask the organiser.",
}


def fix_for(text: str) -> str | None:
    """One sentence on how to mend what a fault's detail and log show, if it is a common mistake."""
    if "PermissionError" in text and "subprocess.py" in text:
        return _PROGRAM_NOT_MARKED
    for pattern, fix in _FIXES.items():
        if found := re.search(pattern, text):
            return fix.format(*found.groups())
    return None


def with_own_paths(text: str, own: OwnPaths) -> str:
    """Put the author's names for their files in the place of the sandbox's."""
    return _SANDBOX_PATH.sub(
        lambda path: f'File "{own.folder}{own.own_entry if path[1] == own.entry else path[1]}"', text
    )
