//! `_tokenize`: the compiler's lexer, fed one line at a time.

use crate::compiler::lexer::{Kind, Lexer, State, Token};
use crate::object::prelude::*;

pub static DEF: ModuleDef = ModuleDef {
    name: "_tokenize",
    doc: "The lexer behind the tokenize module.",
    functions: &[],
    types: &[&TOKENIZER],
    init: |_, _| Ok(()),
};

#[derive(Default)]
struct Progress {
    /// All that has been read. Every line ends in a newline.
    source: String,
    line_starts: Vec<usize>,
    state: State,
    /// The last line had no newline of its own.
    added_newline: bool,
    exhausted: bool,
    done: bool,
}

payload! {
    struct Tokenizer(TokenizerData) of TOKENIZER {
        readline: Value,
        encoding: Option<Ref<Str>>,
        progress: Plain<Cell<Progress>>,
    }
}

native_type! {
    /// Yields (type, text, start, end, line) for each token.
    static TOKENIZER: Tokenizer = "_tokenize.TokenizerIter" {
        members: [Tokenizer::METHODS],
        slots: { iter: |this: &Value, _: &Vm| this.clone(), next: Tokenizer::next },
    }
}

impl Tokenizer {
    fn read_line(&self, vm: &Vm, progress: &mut Progress) -> PyResult<()> {
        let line = match (vm.catch(vm.call(&self.readline, &[]), &exc::StopIteration)?, &self.encoding) {
            (None, _) => Str::empty(),
            (Some(line), None) => {
                line.into_ref::<Str>().map_err(|_| error!(vm, TypeError, "readline() returned a non-string object"))?
            }
            (Some(line), Some(encoding)) => {
                let line = line
                    .downcast::<Bytes>()
                    .ok_or_else(|| error!(vm, TypeError, "readline() returned a non-bytes object"))?;
                vm.decode(line.as_bytes(), encoding.to_utf8(vm)?, Some("replace"))?
            }
        };
        progress.exhausted = line.is_empty();
        for line in line.to_utf8(vm)?.split_inclusive('\n') {
            progress.line_starts.push(progress.source.len());
            progress.added_newline = !line.ends_with('\n');
            progress.source.extend([line, if progress.added_newline { "\n" } else { "" }]);
        }
        Ok(())
    }

    fn next(&self, vm: &Vm) -> PyResult<Option<Value>> {
        let mut progress = self.progress.take();
        let token = if progress.done {
            Ok(None)
        } else {
            self.advance(vm, &mut progress).and_then(|token| progress.describe(vm, token)).map(Some)
        };
        self.progress.set(progress);
        token
    }

    /// A token that reaches the end of what has been read is scanned again with another line.
    fn advance(&self, vm: &Vm, progress: &mut Progress) -> PyResult<Token> {
        loop {
            let mut lexer = Lexer::new(&progress.source, progress.state.clone());
            lexer.resume();
            match lexer.next_token() {
                _ if lexer.state.reached_end && !progress.exhausted => {
                    let in_string = lexer.state.open_quotes;
                    loop {
                        let start = progress.source.len();
                        self.read_line(vm, progress)?;
                        // No need to scan a long string again until a line that could end it.
                        if progress.exhausted
                            || in_string.is_none_or(|quote| progress.source[start..].contains(quote as char))
                        {
                            break;
                        }
                    }
                }
                Ok(token) => {
                    lexer.state.warnings.clear();
                    progress.state = lexer.state;
                    return Ok(token);
                }
                Err(mut failure) => {
                    if failure.error.message.ends_with("was never closed")
                        || failure.error.message == "unexpected EOF while parsing"
                    {
                        failure.error.message = "unexpected EOF in multi-line statement".into();
                        (failure.error.at.line, failure.error.at.column) = (progress.line_starts.len() as i32, 0);
                    }
                    if failure.error.kind != crate::compiler::ErrorKind::Syntax {
                        failure.error.at.end_line = -1;
                        failure.error.text = failure.error.text.map(|text| text.trim_end_matches('\n').into());
                    }
                    return vm.raise_compiler_error(*failure.error, b"<string>");
                }
            }
        }
    }
}

impl Progress {
    fn describe(&mut self, vm: &Vm, token: Token) -> PyResult {
        let (extra, at) = (self.state.keep_trivia, token.at);
        self.done = token.kind == Kind::End;
        let start_of =
            |line: i32| self.line_starts.get((line - 1).max(0) as usize).copied().unwrap_or(self.source.len());
        let end = self.source.len() - usize::from(self.added_newline);
        let slice = |from: usize, to: usize| self.source.get(from.min(end)..to.min(end)).unwrap_or_default();
        let column = |line: i32, offset: u32| slice(start_of(line), offset as usize).chars().count() as i32;
        let (mut text, mut lines) =
            (slice(token.start as usize, token.end as usize), slice(start_of(at.line), start_of(at.end_line + 1)));
        let (mut first, mut last) =
            ((at.line, column(at.line, token.start)), (at.end_line, column(at.end_line, token.end)));
        match token.kind {
            Kind::End | Kind::Dedent if extra && token.start as usize == self.source.len() => {
                first = (self.line_starts.len() as i32 + 1, 0);
                (last, lines) = (first, "");
            }
            Kind::End | Kind::Indent | Kind::Dedent if !extra => (first.1, last.1) = (-1, -1),
            Kind::Indent => (text, first.1) = (slice(start_of(at.line), token.end as usize), 0),
            Kind::Newline if !extra => (text, last.1) = ("", first.1),
            Kind::Newline | Kind::BlankLine if text.is_empty() => last.1 += 1,
            _ => {}
        }
        let kind = match token.kind {
            kind if kind > Kind::Error => Kind::Name,
            Kind::Async | Kind::Await if extra => Kind::Name,
            kind if extra && (Kind::LeftParen..Kind::OtherOperator).contains(&kind) => Kind::OtherOperator,
            kind => kind,
        };
        (kind as u8, text, first, last, lines).into_py(vm)
    }
}

methods! { impl Tokenizer as METHODS:
    /// Tokenize the lines that a function returns.
    #[signature = "($type, readline, /, *, extra_tokens, encoding=...)"]
    fn __new__(_cls: &Type, vm: &Vm, readline: Value, extra_tokens: bool, encoding: Option<&Str>) -> PyResult<Ref<Tokenizer>> {
        let mut progress = Progress::default();
        progress.state.keep_trivia = extra_tokens;
        Tokenizer::alloc(vm, TokenizerData { readline, encoding: encoding.map(Str::to_ref), progress: Plain(Cell::new(progress)) })
    }
}
