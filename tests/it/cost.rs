//! `cost` on exported files, and the Cost tab.

use serde_json::Value;

use crate::harness::{Look, Stage, fields, fixture, fixture_path, gzip};

const MAR: &str = include_str!("../fixtures/platform/incremental_mar.csv");
const FEBRUARY: [&str; 3] = [
    "g_prod crm 400000 5000 203.00",
    "g_prod shop 34479 0 22.06",
    "g_dev old, gone 88240 0 48.67",
];

/// The lines of February 2026 in an export, in the form of `FEBRUARY`.
fn february(stage: &Stage, file: &str) -> Vec<String> {
    let out = stage
        .json(&format!("cost --from {file} --month 2026-02"))
        .exits(0);
    fields(&out, "destination_id connection paid_mar free_mar list_usd")
}

/// A field of dollars, such as "203.00", in cents.
fn cents(row: &Value, field: &str) -> u64 {
    let dollars = row[field].as_str().unwrap();
    dollars.replace('.', "").parse().unwrap()
}

#[test]
fn an_export_is_priced_without_a_key_or_a_request() {
    let stage = Stage::small().without_key();
    let export = fixture("platform");
    assert_eq!(february(&stage, &export), FEBRUARY);
    assert!(stage.sandbox.state().seen.is_empty());

    let out = stage.json(&format!(
        "cost --from {export} --month 2026-02 --pricing enterprise --by destination"
    ));
    assert_eq!(
        fields(&out, "destination list_usd usd basis"),
        ["g_prod 297.47 200.01 billed", "g_dev 63.38 63.38 estimate"]
    );
}

#[test]
fn parts_sum_to_their_totals_at_every_grain() {
    let stage = Stage::small().policy("destinations.prod.cost_centre = '=CC-1'");
    let cost = format!("cost --from {}", fixture("platform"));
    for grain in [
        "--by destination",
        "--by connection",
        "--by table",
        "--chargeback cost-centre",
        "--chargeback domain",
    ] {
        let rows = stage.json(&format!("{cost} {grain}")).exits(0).rows();
        let usd: u64 = rows.iter().map(|row| cents(row, "usd")).sum();
        let list_usd: u64 = rows.iter().map(|row| cents(row, "list_usd")).sum();
        let paid_mar: u64 = rows
            .iter()
            .map(|row| row["paid_mar"].as_u64().unwrap())
            .sum();
        assert_eq!(usd, 10_400 + 20_001 + 4_867, "{grain}");
        assert_eq!(list_usd, 10_400 + 20_300 + 2_206 + 4_867, "{grain}");
        assert_eq!(paid_mar, 722_719, "{grain}");
    }
    stage
        .run(&format!("--format csv {cost} --chargeback cost-centre"))
        .says("2026-02,'=CC-1,434479,5000,225.06,200.01,billed");
}

/// The export with another separator. The comma in the name "old, gone" stays.
fn separated_by(separator: &str) -> String {
    MAR.replace("\"old, gone\"", "@")
        .replace(',', separator)
        .replace('@', "old, gone")
}

/// The export with dates such as 28/02/2026.
fn with_day_first_dates() -> String {
    let mut text = MAR.to_owned();
    for month in ["01", "02"] {
        for day in 1..=31 {
            let iso = format!("2026-{month}-{day:02}");
            text = text.replace(&iso, &format!("{day}/{month}/2026"));
        }
    }
    text
}

/// Little-endian, after a byte order mark.
fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let stage = Stage::small().without_key();
    let (header, rows) = MAR.split_once('\n').unwrap();
    let upper_case = format!("{}\n{rows}", header.to_uppercase().replace('_', " "));
    let old_columns = MAR
        .replace("connection_name", "connector_id")
        .replace("destination_id", "group_id");
    let excel = format!("\u{feff}{}", separated_by(";").replace('\n', "\r\n"));
    let blank_rows = MAR.replace('\n', "\n,,,,,,\n\n");
    let titled = format!("Usage export\nMade by finance,,\n\n{blank_rows}");
    let thousands = MAR
        .replace("300000", "\"300,000\"")
        .replace("34479", "34 479")
        .replace("88240", "88240.0");
    let timestamps = MAR.replace(",g_", " 00:00:00.000 +0000,g_");

    for (name, bytes) in [
        ("upper.csv", upper_case.into_bytes()),
        ("old.csv", old_columns.into_bytes()),
        ("excel.csv", excel.into_bytes()),
        ("tabs.tsv", separated_by("\t").into_bytes()),
        ("packed.csv.gz", gzip(MAR)),
        ("titled.csv", titled.into_bytes()),
        ("thousands.csv", thousands.into_bytes()),
        ("stamps.csv", timestamps.into_bytes()),
        ("slashes.csv", with_day_first_dates().into_bytes()),
        ("padded.csv", MAR.replace(",PAID,", ", paid ,").into_bytes()),
        ("unicode.txt", utf16(&separated_by("\t"))),
    ] {
        stage.write(name, bytes);
        assert_eq!(february(&stage, name), FEBRUARY, "{name}");
    }
}

#[test]
fn a_row_that_cannot_be_read_is_named_and_never_dropped() {
    let stage = Stage::small().without_key();
    let header = MAR.lines().next().unwrap();
    let ambiguous_date = format!("{header}\n03/04/2026,g,c,s,t,PAID,1\n");
    for (text, cause) in [
        (MAR.replace("100000", "lots"), "bad.csv, line 5"),
        (MAR.replace("100000", "-5"), "bad.csv, line 5"),
        (MAR.replace("2026-02-28", "2026-02-30"), "bad.csv, line 8"),
        (MAR.replace(",orders,PAID,34479", ""), "bad.csv, line 8"),
        (MAR.replace("free_type", "kind"), "free_type"),
        (ambiguous_date, "--dates"),
        (String::new(), "incremental_mar"),
    ] {
        stage.write("bad.csv", text);
        let out = stage.run("cost --from bad.csv").exits(2).says(cause);
        assert_eq!(out.stdout, "");
    }
    stage.write("cut.csv.gz", &gzip(MAR)[..100]);
    stage
        .run("cost --from cut.csv.gz")
        .exits(2)
        .says("cut.csv.gz");
    stage.run("cost --from nowhere").exits(2).says("nowhere");
}

#[test]
fn the_same_rows_in_two_files_are_refused_and_a_month_without_data_says_so() {
    let stage = Stage::small().without_key();
    stage.write("twice/a.csv", MAR);
    stage
        .json("cost --from twice --month 2025-07")
        .exits(0)
        .says("nothing for 2025-07");

    let first_row = MAR.lines().take(2).collect::<Vec<_>>().join("\n");
    stage.write("twice/a (1).csv", first_row.replace("150000", "150001"));
    stage
        .run("cost --from twice")
        .exits(0)
        .says("if one corrects the other");

    stage.write("twice/a (1).csv", MAR);
    stage
        .run("cost --from twice")
        .exits(2)
        .says("counted twice");
}

#[test]
fn without_a_source_both_faces_say_how_to_get_one() {
    let stage = Stage::small();
    stage.run("cost").exits(2).says("fivekeep warehouse");
    stage.run("cost --sql").exits(0).says("incremental_mar");
    stage
        .console()
        .press("6")
        .shows("press I to connect")
        .shows("i import");
}

#[test]
fn the_demo_has_a_year_in_which_one_connection_outspends_the_rest() {
    let stage = Stage::small().without_key();
    let out = stage.json("--demo cost").exits(0);
    let totals = out.json()["totals"].as_array().unwrap().clone();
    assert_eq!(totals.len(), 13);

    let last_whole_month = &totals[11];
    let rows = out.rows();
    let most_expensive = rows
        .iter()
        .find(|row| row["month"] == last_whole_month["month"])
        .unwrap();
    assert_eq!(most_expensive["connection"], "braze");
    assert!(
        cents(most_expensive, "usd") * 2 > cents(last_whole_month, "usd"),
        "{most_expensive}"
    );

    let findings = stage.json("--demo check --only cost-dominant").exits(1);
    assert_eq!(findings.rows()[0]["subject"], "marketing_prod/braze");
}

#[test]
fn the_tab_stages_a_pause_and_an_exclusion_and_saves_a_chargeback() {
    let stage = Stage::small();
    let mut console = stage.console();

    // Import the export on the Cost tab, and look at the month before.
    console
        .press("6 i")
        .answer(fixture_path("platform").to_str().unwrap())
        .press("enter v v")
        .shows("Feb 2026")
        .shows("[Feb]");
    console.press("[").shows("[Jan]").lacks("shop").press("]");

    // Save the chargeback.
    console.press("w enter");
    let chargeback = stage.read("fivetran-chargeback-2026-02-by-destination.csv");
    assert!(chargeback.contains("2026-02,prod,434479,5000,225.06,200.01,billed"));

    // A deleted connection cannot be paused, and one that is there can.
    console
        .press("/")
        .answer("gone")
        .press("x")
        .shows("not in the account now")
        .press("esc");
    console
        .press("/")
        .answer("shop")
        .press("x")
        .shows("1 staged")
        .press("esc");

    // Exclude the last table of another.
    console
        .press("/")
        .answer("crm")
        .press("enter G")
        .shows("excluding it saves $43.99")
        .press("x")
        .shows("2 staged");
    assert!(stage.writes().is_empty());

    console
        .press("p")
        .confirm_and_apply()
        .shows("(2 changes) done");
    let world = stage.world();
    let shop = world.find("connections", "c_prod_shop").unwrap();
    let crm_tables = &world.schemas["c_prod_crm"]["schemas"]["crm"]["tables"];
    assert_eq!(shop["paused"], true);
    assert_eq!(crm_tables["task"]["enabled"], false);

    stage.run("offboard gone@s.example -o plan.json").exits(0);
    assert!(
        stage.read("plan.json").contains("in Feb 2026"),
        "the files are remembered, and a leaver's connections are costed"
    );
}

#[test]
fn a_missing_or_garbled_free_type_is_reported_and_not_taken_as_free() {
    let stage = Stage::small().without_key();
    for free_type in ["", "\\N", "PAID."] {
        let export = MAR.replace("orders,PAID", &format!("orders,{free_type}"));
        stage.write("mar.csv", export);
        let shop = stage
            .json("cost --from mar.csv")
            .exits(0)
            .says("34,479 MAR have no readable free_type")
            .row("connection", "shop");
        assert_eq!(shop["free_mar"], 0);
        assert_eq!(shop["unclassified_mar"], 34_479);
    }
}
