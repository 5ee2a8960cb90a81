//! Names as links, and the words that go beside them.

use itertools::Itertools;

use crate::account::{Account, Object, Role};
use crate::tui::content::{Piece, dim, link, plain};

/// An object's name, as a link to it.
pub fn named(account: &Account, object: impl Into<Object>) -> Piece {
    match object.into() {
        Object::Account => plain("the account"),
        object => link(account.name_of(&object), object),
    }
}

pub fn role(account: &Account, role: &Role) -> Piece {
    let name = account.roles.name(role);
    link(name, Object::Role(name.into()))
}

/// What stands out about a person or a key, to end a line with.
pub fn marks(words: Vec<&str>) -> impl Iterator<Item = Piece> {
    let words = words.into_iter();
    words.map(|word| dim(format!(" · {word}")))
}

/// A sheet's title, from those of `parts` that are not empty.
pub fn title(parts: &[&str]) -> String {
    parts.iter().filter(|part| !part.is_empty()).join(" · ")
}
