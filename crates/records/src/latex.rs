//! Turns the LaTeX in a BibTeX value into plain text.
//!
//! Many exporters escape nothing, so `48%`, `~80 trees` and `$100 million` have to stay as they are.

use unicode_normalization::char::compose;

use crate::markup;

const ACCENTS: [(&str, char); 15] = [
    ("`", '\u{300}'),
    ("'", '\u{301}'),
    ("^", '\u{302}'),
    ("~", '\u{303}'),
    ("=", '\u{304}'),
    ("u", '\u{306}'),
    (".", '\u{307}'),
    ("\"", '\u{308}'),
    ("r", '\u{30a}'),
    ("H", '\u{30b}'),
    ("v", '\u{30c}'),
    ("d", '\u{323}'),
    ("c", '\u{327}'),
    ("k", '\u{328}'),
    ("b", '\u{331}'),
];

/// These stand inside words, so the space that ends one is no space.
const LETTERS: &str = "aa=å AA=Å ae=æ AE=Æ oe=œ OE=Œ o=ø O=Ø l=ł L=Ł ss=ß i=ı j=ȷ dh=ð DH=Ð th=þ TH=Þ dj=đ DJ=Đ \
    it= bf= em= rm= sc= sf= tt= sl= itshape= bfseries= scshape= upshape= relax= protect= left= right=";

/// The symbols that HTML has not under the same name, with or without `text` before it.
const SYMBOLS: &str = "less=< greater=> endash=– emdash=— quoteleft=‘ quoteright=’ quotedblleft=“ quotedblright=” \
    quotesingle=' quotedbl=\" degree=° circ=° celsius=℃ copyright=© registered=® trademark=™ asciitilde=~ \
    asciicircum=^ backslash=\\ underscore=_ bar=| dollar=$ sterling=£ pounds=£ dots=… ldots=… ellipsis=… cdot=· \
    periodcentered=· infty=∞ neq=≠ to=→ S=§ P=¶ perthousand=‰ percent=% ast=* lbrace={ rbrace=} braceleft={ \
    braceright=} log=log ln=ln exp=exp min=min max=max sin=sin cos=cos LaTeX=LaTeX TeX=TeX";

pub fn plain(latex: &str) -> String {
    let mut reader = Reader { rest: latex, out: String::with_capacity(latex.len()), accent: None, in_maths: false };
    reader.read();
    reader.out
}

/// The names in a list of authors. An `and` in braces is part of a name.
pub fn split_names(list: &str) -> Vec<String> {
    let (mut names, mut depth) = (vec![Vec::new()], 0);
    for word in list.split_whitespace() {
        match names.last_mut() {
            Some(name) if depth > 0 || !word.eq_ignore_ascii_case("and") => name.push(word),
            _ => names.push(Vec::new()),
        }
        depth = (depth + word.matches('{').count()).saturating_sub(word.matches('}').count());
    }
    names.iter().map(|words| words.join(" ")).collect()
}

struct Reader<'a> {
    rest: &'a str,
    out: String,
    /// A combining mark that waits for its letter.
    accent: Option<char>,
    in_maths: bool,
}

impl Reader<'_> {
    fn read(&mut self) {
        while let Some(at) = self
            .rest
            .bytes()
            .position(|byte| matches!(byte, b'\\' | b'{' | b'}' | b'$' | b'~' | b'-' | b'`' | b'\'' | b'^' | b'_'))
        {
            let (text, special) = (&self.rest[..at], &self.rest[at..=at]);
            self.push(text);
            self.rest = &self.rest[at + 1..];
            match special {
                "\\" => self.command(),
                "{" | "}" => {}
                "$" if self.in_maths || opens_maths(self.rest) => self.in_maths = !self.in_maths,
                "^" if self.in_maths => markup::raise(&mut self.out, self.rest.trim_start_matches('{')),
                "_" if self.in_maths => {}
                "~" if self.out.ends_with(|c: char| c.is_alphanumeric() || c == '.') && !self.is_range() => {
                    self.push(" ")
                }
                "-" if self.skip("--") => self.push("—"),
                "-" if self.skip("-") => self.push("–"),
                "`" if self.skip("`") => self.push("“"),
                "'" if !self.out.ends_with(|c: char| c.is_ascii_digit()) && self.skip("'") => self.push("”"),
                _ => self.push(special),
            }
        }
        self.push(self.rest);
    }

    /// As in `10~20`.
    fn is_range(&self) -> bool {
        self.out.ends_with(|c: char| c.is_ascii_digit()) && self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn push(&mut self, text: &str) {
        let mut characters = text.chars();
        if !text.is_empty()
            && let Some(accent) = self.accent.take()
            && let Some(letter) = characters.next()
        {
            let letter = if letter == 'ı' { 'i' } else { letter };
            match compose(letter, accent) {
                Some(accented) => self.out.push(accented),
                None => self.out.extend([letter, accent]),
            }
        }
        self.out.push_str(characters.as_str());
    }

    /// Reads what follows a backslash.
    fn command(&mut self) {
        let letters = self.rest.bytes().take_while(u8::is_ascii_alphabetic).count();
        let name;
        (name, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(letters.max(1)));
        if let Some(&(_, accent)) = ACCENTS.iter().find(|(known, _)| *known == name) {
            if self.skip("{}") {
                return self.push(name);
            }
            (self.accent, self.rest) = (Some(accent), self.rest.trim_start());
        } else if letters == 0 {
            match name {
                "(" | "[" | ")" | "]" => self.in_maths = "([".contains(name),
                "\\" | "," | ";" | ":" => self.push(" "),
                "-" | "/" | "!" | "@" => {}
                _ => self.push(name),
            }
        } else if let Some(letter) = look_up(LETTERS, name) {
            self.push(letter);
            self.rest = self.rest.trim_start_matches(' ');
        } else if name == "textsuperscript" {
            markup::raise(&mut self.out, self.rest.trim_start_matches('{'));
        } else if ["par", "newline", "quad", "qquad"].contains(&name) {
            self.push(" ");
        } else if let Some(symbol) = symbol(name) {
            self.push(&symbol);
        } else if !self.rest.starts_with('{') || self.rest.starts_with("{}") {
            // With an argument, an unknown command is a style, such as `\textit`. Without one it may be anything.
            self.push(&format!("\\{name}"));
        }
    }
}

fn look_up(table: &'static str, name: &str) -> Option<&'static str> {
    table.split(' ').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
}

/// HTML took most of its names for Greek letters and mathematical signs from TeX.
fn symbol(name: &str) -> Option<String> {
    let name = name.trim_prefix("text");
    if let Some(symbol) = look_up(SYMBOLS, name) {
        return Some(symbol.into());
    }
    let entity = format!("&{name};");
    // HTML's `it` and `sc` are no styles.
    let symbol = html_escape::decode_html_entities(&entity);
    (symbol != entity && look_up(LETTERS, name).is_none()).then(|| symbol.into())
}

/// Whether a dollar sign before `rest` opens a formula, and is not money.
fn opens_maths(rest: &str) -> bool {
    let Some((formula, after)) = rest.split_once('$').filter(|(formula, _)| !formula.ends_with('\\')) else {
        return false;
    };
    let is_marked =
        formula.contains(['^', '_']) || formula.split('\\').skip(1).any(|name| name.starts_with(char::is_alphabetic));
    let is_tight = formula.trim() == formula && !formula.is_empty();
    let is_sign = formula.len() <= 2 && !formula.contains(char::is_numeric);
    is_marked || is_tight && (is_sign || !after.starts_with(char::is_numeric))
}
