//! The generated workflows, with their scripts run by a real shell on real git repositories.

use std::path::Path;
use std::process::Command;

use crate::harness::{BINARY, Out, SMALL, Stage, fields};

const ACCESS_KEY: &str = "access = { added = 1, rules = ['ACCOUNT READ', 'ROLES READ', \
    'WEBHOOK READ', 'USER MANAGE', 'TEAM MANAGE', 'DESTINATION MANAGE', 'CONNECTOR MANAGE'] }\n";

/// Stands in for GitHub's command: it remembers that a pull request is open.
const GH: &str = "#!/bin/sh\ncase \"$1 $2\" in\n\
    'pr list') cat \"$PULL_REQUESTS\" ;;\n'pr create') echo 1 >>\"$PULL_REQUESTS\" ;;\nesac\n";

fn workflow(stage: &Stage, name: &str) -> String {
    stage.read(&format!("repo/.github/workflows/fivetran-{name}.yml"))
}

/// The script of each step of a job, in order.
fn scripts(workflow: &str, job: &str) -> Vec<String> {
    let (_, rest) = workflow.split_once(&format!("\n  {job}:\n")).unwrap();
    let mut lines = rest
        .lines()
        .take_while(|line| line.starts_with("    "))
        .peekable();
    let mut scripts = Vec::new();
    while let Some(line) = lines.next() {
        let Some(start) = line.trim_start_matches([' ', '-']).strip_prefix("run: ") else {
            continue;
        };
        let mut script = start.trim_start_matches('|').to_owned();
        while let Some(more) = lines.next_if(|line| start == "|" && line.starts_with("          "))
        {
            script += &format!("{more}\n");
        }
        scripts.push(script);
    }
    scripts
}

fn initialised() -> Stage {
    let stage = Stage::new(&format!("{SMALL}{ACCESS_KEY}")).without_policy();
    std::fs::create_dir_all(stage.path("repo/.git")).unwrap();
    stage.run_in("repo", "init fivetran --github").exits(0);
    stage
        .run_in("repo/fivetran", "export -o access.toml")
        .exits(0);
    stage
}

#[test]
fn each_job_exists_once_and_a_write_key_only_in_an_environment() {
    let stage = initialised();
    let all = ["access", "check", "expiry"].map(|name| workflow(&stage, name));
    let text = all.concat();
    assert_eq!(text.matches("fivekeep expire").count(), 1);
    assert_eq!(text.matches("schedule:").count(), 2);
    assert!(!text.contains("@v4") && !text.contains("--tag"));
    assert!(text.contains("paths: [\"fivetran/access.toml\"]"));
    for job in all
        .iter()
        .flat_map(|workflow| workflow.split("runs-on:").skip(1))
    {
        assert_eq!(
            job.contains("secrets.FIVETRAN_WRITE"),
            job.contains("environment:")
        );
    }

    stage.write("repo/.github/workflows/fivetran-check.yml", "mine");
    stage.run_in("repo", "init fivetran --github").exits(0);
    assert_eq!(workflow(&stage, "check"), "mine");
}

#[test]
fn the_access_preset_is_enough_for_the_jobs_that_write() {
    let stage = initialised();
    stage
        .run("key create jobs --preset access --yes --allow-irreversible")
        .exits(0);
    let rules = |name| {
        let keys = stage.json("list keys").row("name", name);
        keys["permissions"].clone()
    };
    assert!(!rules("jobs").is_null());
    assert_eq!(rules("jobs"), rules("access"));

    let stage = stage.using_key("access");
    stage
        .run("grant bob@s.example edit dev --for 1s --yes")
        .exits(0);
    stage.run("expire --wait --yes").exits(0);
    stage.run("team add readers ann@s.example --yes").exits(0);
}

fn shell(machine: &Stage, folder: &Path, script: &str) -> Out {
    let tools = Path::new(BINARY).parent().unwrap().display();
    let path = format!(
        "{tools}:{}:{}",
        machine.path("").display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = Command::new("bash");
    command
        .args(["-e", "-c", script])
        .current_dir(folder)
        .env_clear();
    command.envs(machine.environment()).env("PATH", path);
    command.output().unwrap().into()
}

/// Runs a job on a machine of its own. False if a step failed.
fn run_job(laptop: &Stage, name: &str, job: &str, before: &str) -> bool {
    let mut runner = laptop.another_machine().using_key("access");
    let pull_requests = laptop.path("pull-requests");
    for (name, value) in [
        ("FIVEKEEP_GIT_URL", "somewhere"),
        ("FIVEKEEP_GIT_REV", "something"),
        ("GITHUB_EVENT_NAME", "push"),
        ("GITHUB_REF_NAME", "main"),
        ("GITHUB_SHA", "abc"),
        ("GITHUB_PATH", "/dev/null"),
        ("BEFORE", before),
        ("PULL_REQUESTS", pull_requests.to_str().unwrap()),
    ] {
        runner = runner.with_env(name, value);
    }
    runner.write("gh", GH);
    let origin = laptop.path("origin");
    shell(
        &runner,
        &runner.path(""),
        &format!("chmod +x gh; git clone -q {origin:?} repo"),
    )
    .exits(0);

    let mut steps = scripts(&workflow(laptop, name), job);
    steps.retain(|script| !script.starts_with("cargo install"));
    let always = steps.pop().unwrap();
    let folder = runner.path("repo/fivetran");
    let is_green = steps
        .iter()
        .all(|script| shell(&runner, &folder, script).code == 0);
    shell(&runner, &folder, &always).exits(0);
    is_green
}

#[test]
#[ignore = "needs git and bash"]
fn a_team_goes_from_init_to_a_merged_pull_request() {
    let laptop = initialised();
    let git = |script: &str| {
        let out = shell(&laptop, &laptop.path("repo"), script).exits(0);
        out.stdout.trim().to_owned()
    };
    let merge = |old: &str, new: &str| {
        let before = git("git rev-parse HEAD");
        let file = "repo/fivetran/access.toml";
        laptop.write(file, laptop.read(file).replacen(old, new, 1));
        git("git commit -qam change; git push -q");
        before
    };
    laptop.write("pull-requests", "");
    laptop
        .run_in("repo", "grant bob@s.example edit dev --for 1s --yes")
        .exits(0);
    git(
        "git init -q -b main; git init -q --bare -b main ../origin; git remote add origin ../origin
         git config user.name me; git config user.email me@s.example
         git add .; git commit -qm start; git push -qu origin main",
    );
    assert!(!git("git ls-files").contains(".lock"));

    // Two quick merges, whose jobs run in the wrong order.
    let first = merge("members = [", "members = ['ann@s.example', ");
    let second = merge("[teams.old]", "[teams.old]\nmembers = ['bob@s.example']");
    let main = git("git rev-parse origin/main");
    assert!(!run_job(&laptop, "access", "apply", &second));
    assert!(run_job(&laptop, "access", "apply", &first));
    assert!(run_job(&laptop, "expiry", "expire", ""));
    assert!(run_job(&laptop, "expiry", "expire", ""));
    assert_eq!(laptop.writes().len(), 4, "{:?}", laptop.writes());
    assert_eq!(git("git fetch -q; git rev-parse origin/main"), main);
    assert_eq!(laptop.read("pull-requests"), "1\n");

    // The laptop has made a run of its own meanwhile.
    laptop.run_in("repo", "pause prod/shop --yes").exits(0);
    git(
        "git add .; git commit -qm pause; git merge -q --no-edit origin/fivekeep/records; \
         git push -q",
    );
    let by = fields(&laptop.json("history"), "by");
    assert!(
        by.iter().filter(|by| by.starts_with("key ")).count() >= 3,
        "{by:?}"
    );
    assert!(!laptop.read("repo/fivetran/fivekeep.toml").contains("until"));

    laptop.edit_world(|world| world.remove("teams/t_readers/users", "u_bob"));
    let before = merge("members = ['bob@s.example']", "members = []");
    assert!(!run_job(&laptop, "access", "apply", &before));
    assert_eq!(
        laptop.writes().last().unwrap(),
        "DELETE /v1/teams/t_old/users/u_bob"
    );
}
