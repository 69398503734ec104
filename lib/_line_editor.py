"""Edits a block of text on a terminal, with history, search, completion and automatic indentation."""

import codecs
import os
import re
import select
import termios
import tty
import unicodedata
from collections.abc import Callable

_INDENT = "    "
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[@-~]|\x1bO.|\x1b[^\[O]|[^\x1b]", re.DOTALL)
# Other names for the keys that the editor knows by their control characters.
_ALIASES = {
    "\x1b[A": "\x10", "\x1b[B": "\x0e", "\x1b[C": "\x06", "\x1b[D": "\x02", "\x1b[H": "\x01", "\x1b[F": "\x05",
    "\x1b[1~": "\x01", "\x1b[4~": "\x05", "\x1b[1;5C": "\x1bf", "\x1b[1;5D": "\x1bb", "\x08": "\x7f", "\n": "\r",
}  # fmt: skip


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


class Editor:
    """`complete` lists the ways to finish a word, given the line before it. `is_finished` says whether Enter should
    submit a text. `styles` gives each character of a text its terminal style, or an empty one.
    """

    def __init__(
        self,
        history: list[str],
        complete: Callable[[str, str], list[str]],
        is_finished: Callable[[str], bool],
        styles: Callable[[str], list[str]],
    ) -> None:
        self.history, self._complete, self._is_finished, self._styles = history, complete, is_finished, styles
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unread = self._killed = self._text = ""
        self._cursor = self._cursor_row = self._top_row = self._recalled = 0
        self._prompts = ("", "")
        self._drafts: list[str] = []

    def read(self, first_prompt: str, next_prompt: str) -> str:
        """Raises EOFError for Ctrl-D on an empty text, and KeyboardInterrupt for Ctrl-C."""
        self._prompts, self._text, self._cursor, self._cursor_row = (first_prompt, next_prompt), "", 0, 0
        self._drafts, self._recalled, self._top_row = [*self.history, ""], len(self.history), 0
        saved = termios.tcgetattr(0)
        try:
            tty.setraw(0, termios.TCSADRAIN)
            self._write("\x1b[?2004h")
            self._draw()
            while not self._handle(self._next_key()):
                if not self._has_input():
                    self._draw()
            return self._text
        finally:
            self._move_below()
            self._write("\x1b[?2004l")
            termios.tcsetattr(0, termios.TCSADRAIN, saved)

    def _write(self, text: str) -> None:
        data = text.encode(errors="replace")
        while data:
            data = data[os.write(1, data) :]

    def _has_input(self, seconds: float = 0) -> bool:
        return bool(self._unread or select.select([0], [], [], seconds)[0])

    def _read_more(self) -> None:
        if not (data := os.read(0, 4096)):
            raise EOFError
        self._unread += self._decoder.decode(data)

    def _next_key(self) -> str:
        while not (found := _KEY.match(self._unread)):
            if self._unread and not select.select([0], [], [], 0.1)[0]:
                self._unread = self._unread[1:]
                return "\x1b"
            self._read_more()
        self._unread = self._unread[found.end() :]
        key = found[0].replace("\x1bO", "\x1b[")
        return _ALIASES.get(key, key)

    def _lay_out(self, first_prompt: str, columns: int) -> tuple[list[str], int, int]:
        """Breaks the block into rows, and gives the cursor's row and column."""
        rows, column, cursor = [""], 0, (0, 0)

        def make_room(width: int) -> None:
            nonlocal column
            if column + width >= columns:
                rows.append("")
                column = 0

        def show(character: str, style: str = "") -> None:
            nonlocal column
            shown = " " if character == "\t" else character if character >= " " else "?"
            make_room(_width(shown))
            rows[-1] += f"\x1b[{style}m{shown}\x1b[0m" if style else shown
            column += _width(shown)

        def show_prompt(prompt: str) -> None:
            for part in _KEY.findall(re.sub("[\x01\x02]", "", prompt)):
                if part.startswith("\x1b"):
                    rows[-1] += part
                elif part == "\n":
                    make_room(columns)
                else:
                    show(part)

        show_prompt(first_prompt)
        for index, (character, style) in enumerate(zip(self._text, self._styles(self._text))):
            if character != "\n":
                make_room(_width(character))
            if index == self._cursor:
                cursor = len(rows) - 1, column
            if character == "\n":
                show_prompt("\n" + self._prompts[1])
            else:
                show(character, style)
        return rows, *(cursor if self._cursor < len(self._text) else (len(rows) - 1, column))

    def _draw(self, first_prompt: str | None = None, whole: bool = False) -> None:
        """Rewrites the block, or as much of it around the cursor as fits the screen."""
        size = os.get_terminal_size(1)
        rows, row, column = self._lay_out(first_prompt or self._prompts[0], size.columns or 80)
        height = len(rows) if whole else size.lines or 24
        self._top_row = max(0, row - height + 1, min(self._top_row, row, len(rows) - height))
        rows, row = rows[self._top_row : self._top_row + height], row - self._top_row
        erase = "\x1b[A" * self._cursor_row + "\r\x1b[J"
        self._write(erase + "\r\n".join(rows) + "\x1b[A" * (len(rows) - 1 - row) + f"\x1b[{column + 1}G")
        self._cursor_row = row

    def _move_below(self) -> None:
        cursor, self._cursor = self._cursor, len(self._text)
        self._draw(whole=True)
        self._write("\r\n")
        self._cursor, self._cursor_row = cursor, 0

    def _replace(self, start: int, end: int, text: str = "") -> None:
        self._text, self._cursor = self._text[:start] + text + self._text[end:], start + len(text)

    def _insert(self, text: str) -> None:
        self._replace(self._cursor, self._cursor, text)

    def _kill(self, start: int, end: int) -> None:
        self._killed = self._text[start:end]
        self._replace(start, end)

    def _line(self, position: int) -> tuple[int, int]:
        return self._text.rfind("\n", 0, position) + 1, (self._text + "\n").find("\n", position)

    def _span(self, pattern: str, step: int) -> int:
        """Where the text that matches ends, going from the cursor in the direction of `step`."""
        found = re.match(pattern, self._text[self._cursor :] if step > 0 else self._text[: self._cursor][::-1])
        return self._cursor + step * (found.end() if found else 0)

    def _handle(self, key: str) -> bool:
        """Tells whether the key submits the text."""
        cursor, (start, end) = self._cursor, self._line(self._cursor)
        in_indent = not self._text[start:cursor].strip()
        word_start, word_end = self._span(r"\W*\w*", -1), self._span(r"\W*\w*", 1)
        moves = {
            "\x01": start,
            "\x05": end,
            "\x02": cursor - 1,
            "\x06": cursor + 1,
            "\x1bb": word_start,
            "\x1bf": word_end,
        }
        kills = {
            "\x0b": (cursor, end),
            "\x15": (start, cursor),
            "\x17": (word_start, cursor),
            "\x1bd": (cursor, word_end),
        }
        match key:
            case "\r" | "\x1b\r":
                return self._enter(may_submit=key == "\r")
            case "\x03":
                raise KeyboardInterrupt
            case "\x04" if not self._text:
                raise EOFError
            case "\x04" | "\x1b[3~":
                self._replace(cursor, cursor + 1)
            case "\x7f" if cursor:
                self._replace(
                    cursor - 1 - ((cursor - start - 1) % len(_INDENT) if in_indent and cursor > start else 0), cursor
                )
            case "\t":
                self._insert(_INDENT if in_indent else self._completion())
            case "\x10" | "\x0e":
                self._move_vertically(-1 if key == "\x10" else 1)
            case "\x12":
                return self._handle(self._search())
            case "\x19":
                self._insert(self._killed)
            case "\x0c":
                self._write("\x1b[H\x1b[2J")
                self._cursor_row = 0
            case _ if key == _PASTE_START:
                while _PASTE_END not in self._unread:
                    self._read_more()
                pasted, _, self._unread = self._unread.partition(_PASTE_END)
                self._insert(re.sub("\r\n?", "\n", pasted))
            case _ if key in moves:
                self._cursor = max(0, min(moves[key], len(self._text)))
            case _ if key in kills:
                self._kill(*kills[key])
            case _ if key >= " " and key != "\x7f":
                self._insert(key)
        return False

    def _enter(self, may_submit: bool) -> bool:
        start, end = self._line(self._cursor)
        line = self._text[start : self._cursor]
        if may_submit and end == len(self._text) and self._is_finished(self._text):
            return True
        # Text that arrives faster than anyone types is a paste, and has its own indentation.
        indent = (
            "" if self._has_input() else line[: len(line) - len(line.lstrip())] + _INDENT * line.rstrip().endswith(":")
        )
        self._insert("\n" + indent)
        return False

    def _move_vertically(self, step: int) -> None:
        start, end = self._line(self._cursor)
        neighbour = start - 1 if step < 0 else end + 1
        if 0 <= neighbour <= len(self._text):
            first, last = self._line(neighbour)
            self._cursor = min(first + self._cursor - start, last)
        elif 0 <= self._recalled + step < len(self._drafts):
            self._recall(self._recalled + step)

    def _recall(self, index: int) -> None:
        self._drafts[self._recalled], self._recalled = self._text, index
        self._replace(0, len(self._text), self._drafts[index])

    def _search(self) -> str:
        """Searches the history backwards as the user types, and returns the key that ended the search."""
        wanted = ""
        while True:
            self._draw(f"(search '{wanted}') ")
            key, newest = self._next_key(), self._recalled
            if key == "\x12":
                newest -= 1
            elif key == "\x7f":
                wanted = wanted[:-1]
            elif key >= " ":
                wanted += key
            else:
                return key
            self._recall(
                next((index for index in range(newest, -1, -1) if wanted in self._drafts[index]), self._recalled)
            )

    def _completion(self) -> str:
        start = self._span(r"[\w.]*", -1)
        word = self._text[start : self._cursor]
        choices = sorted(set(self._complete(self._text[self._line(start)[0] : start], word)))
        addition = os.path.commonprefix(choices)[len(word) :]
        if not addition and len(choices) > 1:
            self._move_below()
            names = [choice.rpartition(".")[2] for choice in choices]
            width = max(map(len, names)) + 2
            across = max(1, (os.get_terminal_size(1).columns or 80) // width)
            for first in range(0, len(names), across):
                self._write("".join(name.ljust(width) for name in names[first : first + across]).rstrip() + "\r\n")
        return addition
