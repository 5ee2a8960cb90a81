//! The access review that owners decide, from its sheets to the proof of each removal.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use crate::harness::steps::*;
use crate::harness::{Look, SMALL, Stage, fields};
use crate::oracle;

/// A sheet's rows, by the names of its columns.
type Sheet = Vec<BTreeMap<String, String>>;

const OWNERS: &str = "destinations.prod.owner = 'ann@s.example'";

/// The readers can view dev too.
fn stage() -> Stage {
    let story = SMALL.replace(
        "prod = \"View Destination\"",
        "prod = \"View Destination\", dev = \"View Destination\"",
    );
    Stage::new(&story).policy(OWNERS)
}

/// By the reviewer's name.
fn start(stage: &Stage) -> BTreeMap<String, Sheet> {
    let mut sheets = BTreeMap::new();
    for row in stage.json("review start out").exits(0).rows() {
        let text = stage.read(row["file"].as_str().unwrap());
        let mut reader =
            csv::Reader::from_reader(text.strip_prefix('\u{feff}').unwrap().as_bytes());
        let name = row["reviewer"].as_str().unwrap().replace("@s.example", "");
        sheets.insert(name, reader.deserialize().map(Result::unwrap).collect());
    }
    sheets
}

fn label(row: &BTreeMap<String, String>) -> String {
    format!("{} {} {}", row["who"], row["place"], row["through"]).replace("@s.example", "")
}

fn labels(sheet: &Sheet) -> Vec<String> {
    sheet.iter().map(label).sorted().collect()
}

/// Keeps every row but those with these labels.
fn filled(sheet: &Sheet, revoked: &[&str]) -> Sheet {
    let mut sheet = sheet.clone();
    for row in &mut sheet {
        let decision = if revoked.contains(&label(row).as_str()) {
            "Revoke "
        } else {
            "keep"
        };
        row.insert("decision".into(), decision.into());
    }
    sheet
}

/// Saves it as a spreadsheet might: with other columns first, sorted backwards, with semicolons.
fn save(stage: &Stage, name: &str, sheet: &Sheet) {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b';')
        .from_writer(Vec::new());
    writer.write_record(sheet[0].keys()).unwrap();
    for row in sheet.iter().rev() {
        writer.write_record(row.values()).unwrap();
    }
    stage.write(name, writer.into_inner().unwrap());
}

fn decide_all(stage: &Stage, revoked: &[&str]) {
    for (name, sheet) in start(stage) {
        save(stage, &format!("back/{name}.csv"), &filled(&sheet, revoked));
    }
    stage.run("review import back").exits(0);
}

fn state(stage: &Stage) -> String {
    stage.json("review status").exits(0).json()["state"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn every_way_in_goes_to_its_owner_and_nobody_gets_their_own() {
    let stage = stage();
    let sheets = start(&stage);
    assert_eq!(
        labels(&sheets["ann"]),
        [
            "airflow prod system key",
            "bob prod team readers",
            "gone prod direct",
            "gone prod team readers",
        ]
    );
    assert_eq!(labels(&sheets["boss"]), ["me account direct"]);
    let mine = labels(&sheets["me"]);
    for expected in [
        "ann prod direct",
        "ann dev/mail direct",
        "boss account direct",
        "spare account system key",
    ] {
        assert!(mine.contains(&expected.to_owned()), "{mine:?}");
    }
    let dormant = sheets["ann"]
        .iter()
        .find(|row| row["who"] == "gone@s.example")
        .unwrap();
    assert_eq!(dormant["last_login"], "200 days ago");
    assert!(dormant["suggestion"].starts_with("revoke"));
    assert!(stage.all_files().contains("To: ann@s.example"));
    stage.run("review start out").exits(2).says("still open");
}

#[test]
fn a_teams_managers_share_its_rows_and_one_revocation_wins() {
    let story = SMALL.replace("old = {}", "old = { managers = ['ann', 'bob'] }");
    let stage = Stage::new(&story).policy("destinations.prod.owner = 'old'");
    let sheets = start(&stage);
    save(
        &stage,
        "ann.csv",
        &filled(&sheets["ann"], &["gone prod direct"]),
    );
    save(&stage, "bob.csv", &filled(&sheets["bob"], &[]));
    stage
        .run("review import ann.csv bob.csv")
        .exits(0)
        .says("stays revoked")
        .says("1 revoked");

    // Her own older copy does not take it back either, unless it is meant to.
    save(&stage, "ann.csv", &filled(&sheets["ann"], &[]));
    stage.run("review import ann.csv").says("1 revoked");
    stage
        .run("review import ann.csv --correct")
        .says("0 revoked");
}

#[test]
fn a_workbook_is_taken_back() {
    let stage = stage();
    let sheet = filled(&start(&stage)["ann"], &["gone prod direct"]);
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let page = workbook.add_worksheet();
    page.write(0, 0, "Reviewed on Monday").unwrap();
    page.write_row(2, 0, sheet[0].keys()).unwrap();
    for (line, row) in (3..).zip(&sheet) {
        page.write_row(line, 0, row.values()).unwrap();
    }
    workbook.save(stage.path("ann.xlsx")).unwrap();
    let out = stage.json("review import ann.xlsx").exits(0);
    assert_eq!(out.row("reviewer", "ann@s.example")["owed"], 0);
}

#[test]
fn an_altered_row_or_a_sheet_of_another_review_is_refused_by_name() {
    let stage = stage();
    let sheets = start(&stage);
    let good = filled(&sheets["ann"], &[]);
    save(&stage, "good.csv", &good);
    for (column, value) in [
        ("role", "View Destination"),
        ("decision", "maybe"),
        ("decision", "ok?"),
        ("reviewer", "bob@s.example"),
    ] {
        let mut sheet = good.clone();
        sheet
            .last_mut()
            .unwrap()
            .insert(column.into(), value.into());
        save(&stage, "bad.csv", &sheet);
        stage
            .run("review import good.csv bad.csv")
            .exits(2)
            .says("bad.csv")
            .says(&good.last().unwrap()["row"])
            .says(value);
    }
    stage.run("review status").says("0 kept");

    stage.run("review close --unreviewed").exits(0);
    start(&stage);
    stage
        .run("review import good.csv")
        .exits(2)
        .says("good.csv: it is a sheet of another review");
}

#[test]
fn silence_is_never_approval() {
    let stage = stage();
    let sheets = start(&stage);
    save(&stage, "ann.csv", &filled(&sheets["ann"], &[]));
    stage.run("review import ann.csv").exits(0);
    stage
        .run("review close --yes")
        .exits(2)
        .says("boss@s.example owes 1")
        .never_says("ann@");
    stage
        .run("review close --unreviewed")
        .exits(0)
        .says("4 kept");
    stage.run("report -o report.md").exits(0);
    assert!(
        stage
            .read("report.md")
            .contains("unreviewed; sent to boss@s.example")
    );
    assert_eq!(start(&stage)["boss"][0]["news"], "not reviewed");
}

#[test]
fn it_is_complete_only_once_a_read_shows_the_access_gone() {
    let stage = stage();
    decide_all(&stage, &["bob prod team readers"]);
    stage
        .run("review close -o plan.json")
        .exits(0)
        .says("bob@s.example leaves team readers, and keeps view on dev as a direct role");
    assert_eq!(state(&stage), "awaiting-removals");
    assert!(!stage.read("fivekeep.toml").contains("access-review"));

    stage.apply().exits(0);
    stage.edit_world(|world| {
        world.push(
            "users/u_bob/groups",
            json!({"id": "g_prod", "role": "View Destination"}),
        );
    });
    stage.run("review status").says("now held another way");
    stage.edit_world(|world| world.remove("users/u_bob/groups", "g_prod"));
    assert_eq!(state(&stage), "complete");
    assert!(stage.read("fivekeep.toml").contains("access-review"));

    stage
        .run("report -o report.md --evidence evidence")
        .exits(0);
    let report = stage.read("report.md");
    assert!(report.contains("the administrator's word") && report.contains("gone in the read of"));
    assert!(report.contains("revoke by ann@s.example"));
    let sums = stage.read("evidence/SHA256SUMS");
    let returned = sums
        .lines()
        .filter(|line| line.contains("  reviews/returned-"))
        .collect_vec();
    assert_eq!(returned.len(), 3);
    assert!(returned.iter().all(|line| report.contains(&line[..64])));
}

#[test]
fn a_team_loses_the_role_when_none_of_its_members_is_to_keep_it() {
    let stage = stage();
    decide_all(&stage, &["bob prod team readers", "gone prod team readers"]);
    stage
        .run("review close --yes")
        .exits(0)
        .never_says("also loses");
    assert_eq!(stage.writes(), ["DELETE /v1/teams/t_readers/groups/g_prod"]);
    assert_eq!(
        oracle::access(&stage.world())[&("bob@s.example".into(), "dev".into())],
        1
    );
}

#[test]
fn a_key_is_barred_or_quarantined_and_never_widened() {
    let stage = stage();
    decide_all(
        &stage,
        &["airflow prod system key", "spare account system key"],
    );
    stage
        .run("review close --yes --allow-irreversible")
        .exits(0)
        .says("The review is complete");
    for place in ["prod", "dev"] {
        let who = fields(&stage.json(&format!("who {place}")), "kind name");
        assert_eq!(
            who.iter()
                .filter(|line| line.starts_with("key"))
                .collect_vec(),
            ["key audit"]
        );
    }
}

#[test]
fn the_console_hands_out_imports_and_closes() {
    let stage = stage();
    let mut console = stage.console();
    console
        .press("Q D")
        .accept_default()
        .shows("Wrote 3 sheets")
        .back()
        .shows("boss@s.example 1 1");
    let sheet = stage
        .json("review sheets again")
        .row("reviewer", "ann@s.example");
    let text = stage.read(sheet["file"].as_str().unwrap());
    let lines = text.lines().map(|line| match line.strip_suffix(",,") {
        Some(start) if line.contains("Manage Destination") => format!("{start},revoke,left in May"),
        Some(start) => format!("{start},keep,"),
        None => line.to_owned(),
    });
    stage.write("ann.csv", lines.collect_vec().join("\n"));
    console
        .press("i")
        .answer("ann.csv")
        .accept_default()
        .shows("ann@s.example done");
    console
        .press("c")
        .shows("as unreviewed")
        .press("u p")
        .confirm_and_apply();
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_gone/groups/g_prod"]);
    assert!(stage.read("fivekeep.toml").contains("1 revoked"));
}

#[test]
fn alone_a_decision_on_one_destination_does_not_settle_another() {
    let stage = stage();
    let mut console = stage.console();
    console
        .press("Q j enter")
        .shows("dev · first review")
        .shows("bob@s.example")
        .lacks("boss@s.example");
    console
        .press("a")
        .shows("prod · first review")
        .shows("[ ] bob@s.example");
}

#[test]
fn a_workbook_is_read_on_every_tab_in_ordinary_words_and_excels_lock_file_is_passed_over() {
    let stage = stage();
    let sheet = start(&stage).remove("ann").unwrap();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (row, word) in sheet.iter().zip(["OK", "remove", "Yes"].iter().cycle()) {
        let tab = workbook.add_worksheet();
        let mut row = row.clone();
        row.insert("decision".into(), word.to_string());
        tab.write_row(0, 0, row.keys()).unwrap();
        tab.write_row(1, 0, row.values()).unwrap();
    }
    stage.write("back/ann.xlsx", workbook.save_to_buffer().unwrap());
    stage.write("back/~$ann.xlsx", "Ann Direct");
    let handed_out = std::fs::read_dir(stage.path("out")).unwrap();
    let paths = handed_out.map(|file| format!("out/{}", file.unwrap().file_name().display()));
    stage
        .run(&format!("review import {}", paths.sorted().join(" ")))
        .exits(0);
    stage
        .run("review import 'back/~$ann.xlsx' back/ann.xlsx")
        .exits(0);

    let status = stage.json("review status");
    assert!(sheet.len() > 2);
    assert_eq!(status.row("reviewer", "ann@s.example")["owed"], 0);
    let revoked = sheet.iter().skip(1).step_by(3).count();
    stage
        .run("review status")
        .says(&format!("{revoked} revoked"));
}
