//! `cost` on exported files, and the Cost tab.

use crate::harness::{Look, Stage, fields, fixture, fixture_path, gzip};

const MAR: &str = include_str!("../fixtures/platform/incremental_mar.csv");
const FEBRUARY: [&str; 3] = [
    "g_prod crm 400000 5000 203.00",
    "g_prod shop 34479 0 22.06",
    "g_dev old, gone 88240 0 48.67",
];

fn february(stage: &Stage, file: &str) -> Vec<String> {
    fields(
        &stage
            .json(&format!("cost --from {file} --month 2026-02"))
            .exits(0),
        "destination_id connection paid_mar free_mar list_usd",
    )
}

#[test]
fn an_export_is_priced_without_a_key_or_a_request() {
    let stage = Stage::small().without_key();
    assert_eq!(february(&stage, &fixture("platform")), FEBRUARY);
    assert!(stage.sandbox.state().seen.is_empty());
    let out = stage.json(&format!(
        "cost --from {} --month 2026-02 --pricing enterprise --by destination",
        fixture("platform")
    ));
    assert_eq!(
        fields(&out, "destination list_usd usd basis"),
        ["g_prod 297.47 200.01 billed", "g_dev 63.38 63.38 estimate"]
    );
}

#[test]
fn parts_sum_to_their_totals_at_every_grain() {
    let stage = Stage::small().policy("destinations.prod.cost_centre = '=CC-1'");
    let sums = [
        "--by destination",
        "--by connection",
        "--by table",
        "--chargeback cost-centre",
        "--chargeback domain",
    ]
    .map(|grain| {
        let rows = stage
            .json(&format!("cost --from {} {grain}", fixture("platform")))
            .exits(0)
            .rows();
        let cents = |field: &str| {
            rows.iter()
                .map(|row| {
                    row[field]
                        .as_str()
                        .unwrap()
                        .replace('.', "")
                        .parse::<u64>()
                        .unwrap()
                })
                .sum::<u64>()
        };
        (
            cents("usd"),
            cents("list_usd"),
            rows.iter()
                .map(|row| row["paid_mar"].as_u64().unwrap())
                .sum::<u64>(),
        )
    });
    assert_eq!(
        sums,
        [(
            10_400 + 20_001 + 4_867,
            10_400 + 20_300 + 2_206 + 4_867,
            722_719
        ); 5]
    );
    stage
        .run(&format!(
            "--format csv cost --from {} --chargeback cost-centre",
            fixture("platform")
        ))
        .says("2026-02,'=CC-1,434479,5000,225.06,200.01,billed");
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let stage = Stage::small().without_key();
    let (header, rows) = MAR.split_once('\n').unwrap();
    let with = |separator: &str| {
        MAR.replace("\"old, gone\"", "@")
            .replace(',', separator)
            .replace('@', "old, gone")
    };
    let spellings: [(&str, Vec<u8>); 11] = [
        (
            "upper.csv",
            format!("{}\n{rows}", header.to_uppercase().replace('_', " ")).into(),
        ),
        (
            "old.csv",
            MAR.replace("connection_name", "connector_id")
                .replace("destination_id", "group_id")
                .into(),
        ),
        (
            "excel.csv",
            format!("\u{feff}{}", with(";").replace('\n', "\r\n")).into(),
        ),
        ("tabs.tsv", with("\t").into()),
        ("packed.csv.gz", gzip(MAR)),
        (
            "titled.csv",
            format!(
                "Usage export\nMade by finance,,\n\n{}",
                MAR.replace('\n', "\n,,,,,,\n\n")
            )
            .into(),
        ),
        (
            "thousands.csv",
            MAR.replace("300000", "\"300,000\"")
                .replace("34479", "34 479")
                .replace("88240", "88240.0")
                .into(),
        ),
        (
            "stamps.csv",
            MAR.replace(",g_", " 00:00:00.000 +0000,g_").into(),
        ),
        (
            "slashes.csv",
            (1..=31)
                .fold(MAR.to_owned(), |text, day| {
                    ["01", "02"].iter().fold(text, |text, month| {
                        text.replace(
                            &format!("2026-{month}-{day:02}"),
                            &format!("{day}/{month}/2026"),
                        )
                    })
                })
                .into(),
        ),
        ("padded.csv", MAR.replace(",PAID,", ", paid ,").into()),
        (
            "unicode.txt",
            [0xff, 0xfe]
                .into_iter()
                .chain(with("\t").encode_utf16().flat_map(u16::to_le_bytes))
                .collect(),
        ),
    ];
    for (name, bytes) in spellings {
        stage.write(name, bytes);
        assert_eq!(february(&stage, name), FEBRUARY, "{name}");
    }
}

#[test]
fn a_row_that_cannot_be_read_is_named_and_never_dropped() {
    let stage = Stage::small().without_key();
    for (text, cause) in [
        (MAR.replace("100000", "lots"), "bad.csv, line 5"),
        (MAR.replace("100000", "-5"), "bad.csv, line 5"),
        (MAR.replace("2026-02-28", "2026-02-30"), "bad.csv, line 8"),
        (MAR.replace(",orders,PAID,34479", ""), "bad.csv, line 8"),
        (MAR.replace("free_type", "kind"), "free_type"),
        (
            format!(
                "{}\n03/04/2026,g,c,s,t,PAID,1\n",
                MAR.lines().next().unwrap()
            ),
            "--dates",
        ),
        (String::new(), "incremental_mar"),
    ] {
        stage.write("bad.csv", text);
        assert_eq!(
            stage.run("cost --from bad.csv").exits(2).says(cause).stdout,
            ""
        );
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
    stage.write(
        "twice/a (1).csv",
        MAR.lines()
            .take(2)
            .collect::<Vec<_>>()
            .join("\n")
            .replace("150000", "150001"),
    );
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
        .shows("fivekeep warehouse")
        .shows("i import");
}

#[test]
fn the_demo_has_a_year_in_which_one_connection_outspends_the_rest() {
    let stage = Stage::small().without_key();
    let out = stage.json("--demo cost").exits(0);
    let totals = out.json()["totals"].as_array().unwrap().clone();
    assert_eq!(totals.len(), 13);
    let dollars = |row: &serde_json::Value| row["usd"].as_str().unwrap().parse::<f64>().unwrap();
    let dearest = out
        .rows()
        .into_iter()
        .find(|row| row["month"] == totals[11]["month"])
        .unwrap();
    assert!(
        dearest["connection"] == "braze" && dollars(&dearest) * 2.0 > dollars(&totals[11]),
        "{dearest}"
    );
    assert_eq!(
        stage
            .json("--demo check --only cost-dominant")
            .exits(1)
            .rows()[0]["subject"],
        "marketing_prod/braze"
    );
}

#[test]
fn the_tab_stages_a_pause_and_an_exclusion_and_saves_a_chargeback() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press("6 i")
        .answer(fixture_path("platform").to_str().unwrap())
        .press("enter")
        .shows("Feb 2026")
        .shows("[Feb]");
    console.press("[").shows("[Jan]").lacks("shop").press("]");
    console.press("w enter");
    assert!(
        stage
            .read("fivetran-chargeback-2026-02-by-destination.csv")
            .contains("2026-02,prod,434479,5000,225.06,200.01,billed")
    );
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
        .shows("2 changes done");
    assert_eq!(
        stage.world().find("connections", "c_prod_shop").unwrap()["paused"],
        true
    );
    assert_eq!(
        stage.world().schemas["c_prod_crm"]["schemas"]["crm"]["tables"]["task"]["enabled"],
        false
    );
    stage.run("offboard gone@s.example -o plan.json").exits(0);
    assert!(
        stage.read("plan.json").contains("in Feb 2026"),
        "the files are remembered, and a leaver's connections are costed"
    );
}

#[test]
fn a_missing_or_garbled_free_type_is_reported_and_not_taken_as_free() {
    let stage = Stage::small().without_key();
    for kind in ["", "\\N", "PAID."] {
        stage.write(
            "mar.csv",
            MAR.replace("orders,PAID", &format!("orders,{kind}")),
        );
        let shop = stage
            .json("cost --from mar.csv")
            .exits(0)
            .says("34,479 MAR have no readable free_type")
            .row("connection", "shop");
        assert_eq!(
            (&shop["free_mar"], &shop["unclassified_mar"]),
            (&0.into(), &34_479.into())
        );
    }
}
