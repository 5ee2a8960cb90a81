//! Remedies for system keys. A key may be running production, so none is ever taken by default.

use super::remedy::{Question, Remedy};
use crate::account::{Key, Object};
use crate::checks::Check;
use crate::facts::Facts;
use crate::plan::Operation;

pub fn remedies(facts: Facts, check: Check, key: &Key) -> Vec<Remedy> {
    let id = || key.id.clone();
    let describe = Remedy::ask(
        "Say what uses it, and narrow it to that",
        Question::KeyUse(Object::Key(id())),
    );
    let delete = Remedy::stage(Operation::DeleteKey { key: id() }, facts);
    if key.rules.is_none() {
        return vec![
            Remedy::ask(
                "Name its system and owner",
                Question::Describe(Object::Key(id())),
            ),
            delete,
        ];
    }
    if key.is_quarantined() {
        return vec![delete];
    }
    let narrow = Remedy::ask("Narrow it", Question::NarrowKey(id()));
    let replace = Remedy::ask(
        "Replace it: create, switch over, retire",
        Question::ReplaceKey(id()),
    );
    let rotate = Remedy::ask(
        "Rotate it, cutting off the old secret at once",
        Question::RotateKey(id()),
    );
    let create = Remedy::ask("Create a key for one of its systems", Question::NewKey);
    let quarantine = Remedy::stage(Operation::RetireKey { key: id() }, facts);
    match check {
        Check::KeyUnowned => vec![describe, quarantine, delete],
        Check::KeyShared | Check::TerraformKeyMissing => vec![create, describe],
        Check::KeyTooBroad => vec![describe, narrow, replace, quarantine, delete],
        Check::KeyUnused => vec![quarantine, delete],
        Check::KeyPersonal => vec![describe, replace, quarantine, delete],
        _ => vec![replace, rotate],
    }
}
