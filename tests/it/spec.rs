//! Every request that the client can send, against Fivetran's published OpenAPI document.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{faults::plan_every_kind, harness::Stage};

/// The document that an environment variable names.
pub fn document(variable: &str) -> Value {
    let path = std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} names the specification, as JSON"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// The route of the document that serves a request, and its operation. A literal segment beats a parameter.
pub fn operation<'a>(spec: &'a Value, method: &str, path: &str) -> (&'a str, &'a Value) {
    let fits = |route: &str| {
        route.split('/').count() == path.split('/').count()
            && route
                .split('/')
                .zip(path.split('/'))
                .all(|(part, segment)| part == segment || part.starts_with('{'))
    };
    let routes = spec["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(route, _)| fits(route));
    let served = routes
        .filter_map(|(route, methods)| Some((route.as_str(), methods.get(method.to_lowercase())?)));
    served
        .min_by_key(|(route, _)| route.matches('{').count())
        .unwrap_or_else(|| panic!("no {method} {path}"))
}

pub fn resolved<'a>(spec: &'a Value, item: &'a Value) -> &'a Value {
    item["$ref"].as_str().map_or(item, |target| {
        resolved(spec, spec.pointer(&target[1..]).unwrap())
    })
}

/// The schemas of one field, from all the parts of an object that declare it.
fn property(spec: &Value, schema: &Value, name: &str) -> Vec<Value> {
    let schema = resolved(spec, schema);
    let parts = schema["allOf"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|part| property(spec, part, name));
    schema["properties"]
        .get(name)
        .cloned()
        .into_iter()
        .chain(parts)
        .collect()
}

/// Validation alone would let an invented field pass.
fn assert_declared(spec: &Value, schema: &Value, value: &Value) {
    for (name, inner) in value.as_object().into_iter().flatten() {
        let declared = property(spec, schema, name);
        assert!(!declared.is_empty(), "no field {name} in {schema}");
        assert_declared(spec, &json!({"allOf": declared}), inner);
    }
    for item in value.as_array().into_iter().flatten() {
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
    validator
        .validate(value)
        .unwrap_or_else(|error| panic!("{value}: {error}"));
}

#[test]
#[ignore = "needs Fivetran's OpenAPI document, which is not part of the project; .ci/run names it when it is there"]
fn every_request_is_in_fivetrans_spec() {
    let spec = document("FIVETRAN_SPEC");
    let stage = Stage::small().habits(|habits| habits.page_size = 3);
    plan_every_kind(&stage);
    let places = [
        ("account", "Account Reviewer", "Account Billing"),
        ("destination:g_dev", "View Destination", "Edit Destination"),
        (
            "connection:c_prod_crm",
            "View Connection",
            "Edit Connection",
        ),
        ("team:t_readers", "Team Member", "Team Manager"),
    ];
    for (holder, places) in [
        (json!({"user": "u_ann"}), &places[..]),
        (json!({"team": "t_readers"}), &places[..3]),
    ] {
        for (scope, first, second) in places {
            let steps = [
                (None, Some(first)),
                (Some(first), Some(second)),
                (Some(second), None),
            ];
            stage.add_to_plan(json!(
                steps.map(
                    |(from, to)| json!({"kind": "role", "holder": holder, "scope": scope, "from": from, "to": to})
                )
            ));
        }
    }
    stage.apply().exits(0);
    let demo = Stage::demo();
    demo.run("who finance_prod").exits(0);

    let mut routes = BTreeSet::new();
    for seen in stage
        .sandbox
        .state()
        .seen
        .iter()
        .chain(&demo.sandbox.state().seen)
    {
        let (route, operation) = operation(&spec, &seen.method, &seen.path);
        routes.insert(format!("{} {route}", seen.method));
        for name in seen.query.keys() {
            let mut declared = operation["parameters"].as_array().into_iter().flatten();
            assert!(
                declared.any(|parameter| resolved(&spec, parameter)["name"] == **name),
                "{name} on {route}"
            );
        }
        match (&seen.body, seen.path.as_str()) {
            (Value::Null, _) => assert_ne!(operation["requestBody"]["required"], true, "{route}"),
            (body, "/v1/connections") => assert_valid(
                &spec,
                &json!({"$ref": "#/components/schemas/fivetran_log_NewConnectorRequestV1"}),
                body,
            ),
            (body, _) => assert_valid(
                &spec,
                &operation["requestBody"]["content"]["application/json"]["schema"],
                body,
            ),
        }
    }
    // A new kind of request has to be added above before this list can be accepted.
    insta::assert_snapshot!(routes.into_iter().collect::<Vec<_>>().join("\n"));
}

/// Checks a request's route, query and body against any OpenAPI document.
pub fn assert_follows(spec: &Value, path: &str, seen: &fivekeep::testing::Seen, media: &str) {
    let (route, operation) = operation(spec, &seen.method, path);
    let declared = [&spec["paths"][route], operation]
        .map(|part| part["parameters"].as_array())
        .into_iter()
        .flatten()
        .flatten();
    let names: Vec<_> = declared
        .map(|parameter| resolved(spec, parameter)["name"].as_str().unwrap())
        .collect();
    seen.query.keys().for_each(|name| {
        assert!(
            names.contains(&name.as_str()),
            "no parameter {name} in {route}"
        )
    });
    if seen.method != "GET" {
        let schema = &resolved(spec, &operation["requestBody"])["content"][media]["schema"];
        assert!(schema.is_object(), "no {media} body in {route}");
        assert_conforms(spec, schema, &seen.body);
    }
}
