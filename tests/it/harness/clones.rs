//! What git does for a team, without git: merging one machine's account folder into another's.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use toml::Value;

use super::Stage;

const SHARED_FILES: [&str; 2] = ["fivekeep.toml", "access.toml"];

/// Copies the files that `to` lacks. A record that both have must be the same on both.
pub fn copy_folder(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).into_iter().flatten().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.file_name() == ".lock" {
            continue;
        }
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else if target.exists() {
            let is_the_same = fs::read(&target).unwrap() == fs::read(entry.path()).unwrap();
            assert!(is_the_same, "a conflict in {}", target.display());
        } else {
            fs::create_dir_all(to).unwrap();
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Keeps each side's changes since `base`, as someone who settles a conflict would.
fn merged(base: Option<&Value>, ours: Option<&Value>, theirs: Option<&Value>) -> Option<Value> {
    if ours == base {
        return theirs.cloned();
    }
    match (ours, theirs) {
        _ if theirs == base => ours.cloned(),
        (Some(Value::Table(ours)), Some(Value::Table(theirs))) => {
            let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
            let mut table = toml::Table::new();
            for key in keys {
                let before = base.and_then(|base| base.get(key));
                let value = merged(before, ours.get(key), theirs.get(key));
                table.extend(value.map(|value| (key.clone(), value)));
            }
            Some(table.into())
        }
        (Some(Value::Array(ours)), Some(Value::Array(theirs))) => {
            let before = base.and_then(Value::as_array).cloned().unwrap_or_default();
            let mut items = ours.clone();
            items.retain(|item| theirs.contains(item) || !before.contains(item));
            let new = theirs
                .iter()
                .filter(|item| !before.contains(item) && !ours.contains(item));
            items.extend(new.cloned());
            Some(items.into())
        }
        (ours, theirs) => ours.or(theirs).cloned(),
    }
}

impl Stage {
    fn toml(&self, name: &str) -> Option<Value> {
        let text = fs::read_to_string(self.path(name)).ok()?;
        Some(text.parse::<toml::Table>().unwrap().into())
    }

    /// Another machine with a fresh clone of this one's folder.
    pub fn cloned(&self) -> Self {
        let clone = self.another_machine();
        clone.pull(self);
        clone
    }

    /// Takes the other's records, and its policy and access file as they are.
    pub fn pull(&self, other: &Self) {
        self.pull_records(other);
        for name in SHARED_FILES
            .into_iter()
            .filter(|name| other.path(name).exists())
        {
            self.write(name, other.read(name));
            self.write(&format!("pulled/{name}"), other.read(name));
        }
    }

    pub fn pull_records(&self, other: &Self) {
        copy_folder(
            &other.path("fivekeep-records"),
            &self.path("fivekeep-records"),
        );
    }

    /// Pulls from `origin`, keeping what was changed here, and pushes the result.
    pub fn sync(&self, origin: &Self) {
        for name in SHARED_FILES {
            let base = self.toml(&format!("pulled/{name}"));
            let merged = merged(
                base.as_ref(),
                self.toml(name).as_ref(),
                origin.toml(name).as_ref(),
            );
            if let Some(merged) = merged {
                origin.write(name, toml::to_string(&merged).unwrap());
            }
        }
        origin.pull_records(self);
        self.pull(origin);
    }

    /// The paths of one kind of record of the small account.
    pub fn records(&self, kind: &str) -> Vec<std::path::PathBuf> {
        let shelf = self.path(&format!("fivekeep-records/small/{kind}"));
        let entries = fs::read_dir(shelf).into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    /// Runs a command in a folder below the working folder.
    pub fn run_in(&self, folder: &str, line: &str) -> super::Out {
        fs::create_dir_all(self.path(folder)).unwrap();
        self.command(line)
            .current_dir(self.path(folder))
            .output()
            .unwrap()
            .into()
    }

    /// Holds a whole access review up to its closing, in which the rows of one person in one place
    /// are revoked.
    pub fn review_revoking(&self, who: &str, place: &str) {
        fs::remove_dir_all(self.path("sheets")).ok();
        for sheet in self.json("review start sheets").exits(0).rows() {
            self.fill_sheet(sheet["file"].as_str().unwrap(), who, place);
        }
        self.run("review import sheets").exits(0);
    }

    pub fn fill_sheet(&self, name: &str, who: &str, place: &str) {
        let text = self.read(name);
        let mut reader = csv::Reader::from_reader(text.trim_start_matches('\u{feff}').as_bytes());
        let header = reader.headers().unwrap().clone();
        let column = |name| header.iter().position(|cell| cell == name).unwrap();
        let mut writer = csv::Writer::from_path(self.path(name)).unwrap();
        writer.write_record(&header).unwrap();
        for row in reader.records().map(Result::unwrap) {
            let is_revoked = &row[column("who")] == who && &row[column("place")] == place;
            let mut cells: Vec<_> = row.iter().collect();
            cells[column("decision")] = if is_revoked { "revoke" } else { "keep" };
            writer.write_record(cells).unwrap();
        }
    }
}
