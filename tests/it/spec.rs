//! Every request that the client can send, against Fivetran's published OpenAPI document.

use std::collections::BTreeSet;
use std::{env, fs};

use fivekeep::testing::Seen;
use serde_json::{Value, json};

use crate::faults::plan_every_kind;
use crate::harness::Stage;

/// The document that an environment variable names.
pub fn document(variable: &str) -> Value {
    let path = env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} names the specification, as JSON"));
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The items of a list. Anything else has none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a path is one of a route's, such as `/v1/users/{userId}`.
pub fn fits(route: &str, path: &str) -> bool {
    let mut pairs = route.split('/').zip(path.split('/'));
    route.split('/').count() == path.split('/').count()
        && pairs.all(|(part, segment)| part == segment || part.starts_with('{'))
}

/// The route of the document that serves a request, and its operation. A literal segment beats a
/// parameter.
pub fn operation<'a>(spec: &'a Value, method: &str, path: &str) -> (&'a str, &'a Value) {
    let mut candidates = Vec::new();
    for (route, operations) in spec["paths"].as_object().unwrap() {
        if fits(route, path)
            && let Some(operation) = operations.get(method.to_lowercase())
        {
            candidates.push((route.as_str(), operation));
        }
    }
    candidates
        .into_iter()
        .min_by_key(|(route, _)| route.matches('{').count())
        .unwrap_or_else(|| panic!("no {method} {path}"))
}

/// The item itself, or what it refers to.
pub fn resolved<'a>(spec: &'a Value, item: &'a Value) -> &'a Value {
    let Some(reference) = item["$ref"].as_str() else {
        return item;
    };
    let pointer = reference.trim_start_matches('#');
    resolved(spec, spec.pointer(pointer).unwrap())
}

/// The names of the parameters that a route or an operation declares.
fn parameter_names<'a>(spec: &'a Value, owner: &'a Value) -> Vec<&'a str> {
    let name = |parameter| resolved(spec, parameter)["name"].as_str().unwrap();
    items(&owner["parameters"]).iter().map(name).collect()
}

/// The schemas of one field, from all the parts of an object that declare it.
fn field_schemas(spec: &Value, schema: &Value, name: &str) -> Vec<Value> {
    let object = resolved(spec, schema);
    let mut schemas = Vec::new();
    if let Some(own) = object["properties"].get(name) {
        schemas.push(own.clone());
    }
    for part in items(&object["allOf"]) {
        schemas.extend(field_schemas(spec, part, name));
    }
    schemas
}

/// Validation alone would let an invented field pass.
fn assert_declared(spec: &Value, schema: &Value, value: &Value) {
    for (name, inner) in value.as_object().into_iter().flatten() {
        let declared = field_schemas(spec, schema, name);
        assert!(!declared.is_empty(), "no field {name} in {schema}");
        assert_declared(spec, &json!({"allOf": declared}), inner);
    }
    for item in items(value) {
        assert_declared(spec, &resolved(spec, &schema["allOf"][0])["items"], item);
    }
}

fn assert_valid(spec: &Value, schema: &Value, value: &Value) {
    assert_conforms(spec, schema, value);
    assert_declared(spec, schema, value);
}

fn assert_conforms(spec: &Value, schema: &Value, value: &Value) {
    let whole = json!({"allOf": [schema], "components": spec["components"]});
    let validator = jsonschema::options()
        .with_draft(jsonschema::Draft::Draft202012)
        .build(&whole)
        .unwrap();
    if let Err(error) = validator.validate(value) {
        panic!("{value}: {error}");
    }
}

/// Plans to grant, change and revoke a role at every scope, for a user and for a team.
fn plan_every_role_change(stage: &Stage) {
    let user = json!({"user": "u_ann"});
    let team = json!({"team": "t_readers"});
    let grant_change_revoke = |holder: &Value, scope: &str, first: &str, second: &str| {
        let steps = [
            (None, Some(first)),
            (Some(first), Some(second)),
            (Some(second), None),
        ];
        for (from, to) in steps {
            stage.add_to_plan(json!([{
                "kind": "role",
                "holder": holder,
                "scope": scope,
                "from": from,
                "to": to,
            }]));
        }
    };
    let scopes = [
        ("account", "Account Reviewer", "Account Billing"),
        ("destination:g_dev", "View Destination", "Edit Destination"),
        (
            "connection:c_prod_crm",
            "View Connection",
            "Edit Connection",
        ),
    ];
    for (scope, first, second) in scopes {
        grant_change_revoke(&user, scope, first, second);
    }
    grant_change_revoke(&user, "team:t_readers", "Team Member", "Team Manager");
    for (scope, first, second) in scopes {
        grant_change_revoke(&team, scope, first, second);
    }
}

/// Checks a request's query and body against Fivetran's document, and returns its route there.
fn assert_in_fivetrans_spec<'a>(spec: &'a Value, seen: &Seen) -> &'a str {
    let (route, operation) = operation(spec, &seen.method, &seen.path);
    let declared = parameter_names(spec, operation);
    for name in seen.query.keys() {
        assert!(declared.contains(&name.as_str()), "{name} on {route}");
    }
    let request_body = &operation["requestBody"];
    if seen.body.is_null() {
        assert_ne!(request_body["required"], true, "{route}");
    } else if seen.path == "/v1/connections" {
        // Each service has a schema of its own, and only the Platform Connector is ever created.
        let schema = json!({"$ref": "#/components/schemas/fivetran_log_NewConnectorRequestV1"});
        assert_valid(spec, &schema, &seen.body);
    } else {
        let schema = &request_body["content"]["application/json"]["schema"];
        assert_valid(spec, schema, &seen.body);
    }
    route
}

#[test]
#[ignore = "needs Fivetran's OpenAPI document, which is not part of the project; \
            .ci/run names it when it is there"]
fn every_request_is_in_fivetrans_spec() {
    let spec = document("FIVETRAN_SPEC");
    let small = Stage::small().habits(|habits| habits.page_size = 3);
    plan_every_kind(&small);
    plan_every_role_change(&small);
    for user in ["u_ann", "u_bob", "u_gone"] {
        let who = || json!({"user": user});
        for role in [
            "Account Administrator",
            "Account Reviewer",
            "Account Billing",
        ] {
            small.add_gain_to_plan(who(), json!("account"), json!({"account_role": role}));
        }
        small.add_gain_to_plan(who(), json!({"team": "t_readers"}), json!("manage_team"));
    }
    small.apply().exits(0);
    let demo = Stage::demo();
    demo.run("who finance_prod").exits(0);

    let mut routes = BTreeSet::new();
    for stage in [&small, &demo] {
        for seen in &stage.sandbox.state().seen {
            let route = assert_in_fivetrans_spec(&spec, seen);
            routes.insert(format!("{} {route}", seen.method));
        }
    }
    // A new kind of request has to be added above before this list can be accepted.
    insta::assert_snapshot!(routes.into_iter().collect::<Vec<_>>().join("\n"));
}

/// Checks a request's route, query and body against any OpenAPI document.
pub fn assert_follows(spec: &Value, path: &str, seen: &Seen, media: &str) {
    let (route, operation) = operation(spec, &seen.method, path);
    let mut declared = parameter_names(spec, &spec["paths"][route]);
    declared.extend(parameter_names(spec, operation));
    for name in seen.query.keys() {
        assert!(
            declared.contains(&name.as_str()),
            "no parameter {name} in {route}"
        );
    }
    if seen.method != "GET" {
        let schema = &resolved(spec, &operation["requestBody"])["content"][media]["schema"];
        assert!(schema.is_object(), "no {media} body in {route}");
        assert_conforms(spec, schema, &seen.body);
    }
}
