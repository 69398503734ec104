//! The kinds of token, and the tables that recognise operators, keywords and classes of character.

use crate::bytecode::Position;

macro_rules! tokens {
    (plain { $($plain:ident)* } operators { $($operator:ident $symbol:literal)* } more { $($more:ident)* }
     keywords { $($keyword:ident $word:literal)* }) => {
        /// Up to the keywords, the numbers are those of Python's `token` module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Kind {
            $($plain,)* $($operator,)* $($more,)* $($keyword,)*
        }

        impl Kind {
            pub const COUNT: usize = [$(Kind::$plain,)* $(Kind::$operator,)* $(Kind::$more,)* $(Kind::$keyword,)*].len();

            pub(super) fn operator(text: &[u8]) -> Option<Kind> {
                match text {
                    $($symbol => Some(Kind::$operator),)*
                    b"<>" => Some(Kind::NotEqual),
                    _ => None,
                }
            }

            pub(super) fn of_word(text: &[u8]) -> Kind {
                match text {
                    $($word => Kind::$keyword,)*
                    b"async" => Kind::Async,
                    b"await" => Kind::Await,
                    _ => Kind::Name,
                }
            }
        }
    };
}

tokens! {
    plain { End Name Number String Newline Indent Dedent }
    operators {
        LeftParen b"(" RightParen b")" LeftBracket b"[" RightBracket b"]" Colon b":" Comma b"," Semicolon b";"
        Plus b"+" Minus b"-" Star b"*" Slash b"/" Bar b"|" Ampersand b"&" Less b"<" Greater b">" Equal b"=" Dot b"."
        Percent b"%" LeftBrace b"{" RightBrace b"}" EqualEqual b"==" NotEqual b"!=" LessEqual b"<=" GreaterEqual b">="
        Tilde b"~" Caret b"^" LeftShift b"<<" RightShift b">>" DoubleStar b"**" PlusEqual b"+=" MinusEqual b"-="
        StarEqual b"*=" SlashEqual b"/=" PercentEqual b"%=" AmpersandEqual b"&=" BarEqual b"|=" CaretEqual b"^="
        LeftShiftEqual b"<<=" RightShiftEqual b">>=" DoubleStarEqual b"**=" DoubleSlash b"//" DoubleSlashEqual b"//="
        At b"@" AtEqual b"@=" Arrow b"->" Ellipsis b"..." ColonEqual b":=" Exclamation b"!"
    }
    more {
        OtherOperator Await Async TypeIgnore TypeComment SoftKeyword FStringStart FStringMiddle FStringEnd Comment
        BlankLine Error
    }
    keywords {
        False b"False" None b"None" True b"True" And b"and" As b"as" Assert b"assert" Break b"break" Class b"class"
        Continue b"continue" Def b"def" Del b"del" Elif b"elif" Else b"else" Except b"except" Finally b"finally"
        For b"for" From b"from" Global b"global" If b"if" Import b"import" In b"in" Is b"is" Lambda b"lambda"
        Nonlocal b"nonlocal" Not b"not" Or b"or" Pass b"pass" Raise b"raise" Return b"return" Try b"try"
        While b"while" With b"with" Yield b"yield"
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// How many brackets are open after this token.
    pub level: u8,
    /// The token's text, as offsets into the source.
    pub start: u32,
    pub end: u32,
    /// The columns are -1 for tokens with no text, such as `Indent`.
    pub at: Position,
}

/// What a token that starts with a given byte can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Letter,
    Digit,
    Space,
    Newline,
    Quote,
    Hash,
    Dot,
    Backslash,
    Open,
    Close,
    Operator,
    Control,
}

pub(super) static CLASSES: [Class; 256] = {
    let mut table = [Class::Control; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | 128.. => Class::Letter,
            b'0'..=b'9' => Class::Digit,
            b' ' | b'\t' | 0x0C => Class::Space,
            b'\n' | b'\r' => Class::Newline,
            b'\'' | b'"' => Class::Quote,
            b'#' => Class::Hash,
            b'.' => Class::Dot,
            b'\\' => Class::Backslash,
            b'(' | b'[' | b'{' => Class::Open,
            b')' | b']' | b'}' => Class::Close,
            b'!'..=b'~' => Class::Operator,
            _ => Class::Control,
        };
        byte += 1;
    }
    table
};

pub(super) fn continues_name(byte: u8) -> bool {
    matches!(CLASSES[byte as usize], Class::Letter | Class::Digit)
}
