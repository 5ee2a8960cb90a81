//! Holds the sources to the order of the layers in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::buffer::{Cursor, TokenBuffer};
use syn::visit::{
    Visit, {self},
};
use syn::{Attribute, ImplItem, Item, UseTree};

/// `a::b::C` as `["a", "b", "C"]`. Once resolved, a path into this crate starts with `crate`.
type Segments = Vec<String>;

/// For each file, the files that it imports from.
type Graph<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

fn read(path: &str) -> Option<String> {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).ok()
}

fn segments(path: &str) -> Segments {
    path.split("::").map(String::from).collect()
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn attributes_of(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

/// What follows a `::`, if one is at the cursor.
fn after_colons(cursor: Cursor) -> Option<Cursor> {
    let (first, rest) = cursor.punct()?;
    let (second, rest) = rest.punct()?;
    (first.as_char() == ':' && second.as_char() == ':').then_some(rest)
}

/// Collects the paths that one file names outside its tests.
#[derive(Default)]
struct Extractor {
    /// The module being visited: the file's own, or one written inside the file.
    module: Segments,
    /// Each path as it is written, after the module in which it stands.
    written: Vec<(Segments, Segments)>,
    /// The modules that are declared here and have a file of their own.
    children: Vec<Segments>,
}

impl Extractor {
    fn run(module: &[String], code: &str) -> Self {
        let mut extractor = Self {
            module: module.to_vec(),
            ..Self::default()
        };
        extractor.visit_file(&syn::parse_file(code).unwrap());
        extractor
    }

    fn resolved(&self) -> BTreeSet<Segments> {
        self.written
            .iter()
            .map(|(module, path)| self.resolve(module, path))
            .collect()
    }

    fn resolve(&self, module: &[String], path: &[String]) -> Segments {
        let is_relative = matches!(path[0].as_str(), "self" | "super")
            || self.children.contains(&[module, &path[..1]].concat());
        let mut resolved = Segments::new();
        if is_relative {
            resolved.extend_from_slice(module);
        }
        for segment in path {
            match segment.as_str() {
                "self" => {}
                "super" => _ = resolved.pop(),
                _ => resolved.push(segment.clone()),
            }
        }
        resolved
    }

    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_use(&with(&path.ident), &path.tree),
            UseTree::Name(name) => self.add(with(&name.ident)),
            UseTree::Rename(rename) => self.add(with(&rename.ident)),
            UseTree::Glob(_) => self.add(prefix.to_vec()),
            UseTree::Group(group) => {
                for branch in &group.items {
                    self.add_use(prefix, branch);
                }
            }
        }
    }

    /// A lone name is local, or was brought in by a `use`.
    fn add_inline(&mut self, path: Segments) {
        if path.len() > 1 {
            self.add(path);
        }
    }

    fn add(&mut self, path: Segments) {
        self.written.push((self.module.clone(), path));
    }

    /// syn leaves the arguments of a macro unparsed, so their paths are picked out of the tokens.
    fn add_tokens(&mut self, mut cursor: Cursor) {
        let mut path = Segments::new();
        while let Some((token, rest)) = cursor.token_tree() {
            if let Some((inside, ..)) = cursor.any_group() {
                self.add_tokens(inside);
            }
            if cursor.ident().is_some() {
                path.push(token.to_string());
            }
            if let Some(next_segment) = after_colons(rest) {
                cursor = next_segment;
            } else {
                self.add_inline(std::mem::take(&mut path));
                cursor = rest;
            }
        }
    }
}

impl Visit<'_> for Extractor {
    fn visit_item(&mut self, item: &Item) {
        if !is_test_only(attributes_of(item)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        let attributes: &[Attribute] = match item {
            ImplItem::Const(item) => &item.attrs,
            ImplItem::Fn(item) => &item.attrs,
            _ => &[],
        };
        if !is_test_only(attributes) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.module.push(item.ident.to_string());
        if item.content.is_none() {
            self.children.push(self.module.clone());
        }
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string());
        self.add_inline(names.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(TokenBuffer::new2(call.tokens.clone()).begin());
    }

    /// `pub(in crate::tui)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

struct Source {
    /// From the project's root.
    file: String,
    module: Segments,
    /// Every path that it imports or spells out, resolved.
    paths: BTreeSet<Segments>,
}

/// The files of a module. Following `mod` declarations leaves out those that only tests compile.
fn sources(module: &[String]) -> Vec<Source> {
    let stem = format!("src/{}", module[1..].join("/"));
    let (code, file) = [format!("{stem}.rs"), format!("{stem}/mod.rs")]
        .into_iter()
        .find_map(|file| Some((read(&file)?, file)))
        .unwrap_or_else(|| panic!("no file for {stem}"));
    let extractor = Extractor::run(module, &code);
    let mut all = vec![Source {
        file,
        module: module.to_vec(),
        paths: extractor.resolved(),
    }];
    for child in &extractor.children {
        all.extend(sources(child));
    }
    all
}

struct Layer {
    module: Segments,
    is_pure: bool,
}

/// The modules in the page's first table, from the top.
fn layers() -> Vec<Layer> {
    let page = read("docs/architecture.md").unwrap();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with('|'))
        .take_while(|line| line.starts_with('|'));
    let mut layers = Vec::new();
    for row in rows {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let names_in_backticks = cells[2].split('`').skip(1).step_by(2);
        layers.extend(names_in_backticks.map(|name| Layer {
            module: segments(&format!("crate::{name}")),
            is_pure: cells[1] == "pure",
        }));
    }
    layers
}

fn does_io(path: &[String]) -> bool {
    let is_clock = path.last().is_some_and(|name| name == "now");
    is_clock
        || ["tokio", "reqwest", "ratatui", "std::fs"]
            .into_iter()
            .any(|banned| path.starts_with(&segments(banned)))
}

/// An import leads to the deepest file on its path, so a re-export leads to the re-exporting file.
fn import_graph(files: &[Source]) -> Graph<'_> {
    let deepest = |path: &Segments| {
        files
            .iter()
            .filter(|source| path.starts_with(&source.module))
            .max_by_key(|source| source.module.len())
    };
    let mut graph = Graph::new();
    for source in files {
        let imported = source.paths.iter().filter_map(deepest);
        let mut targets: BTreeSet<_> = imported.map(|target| target.file.as_str()).collect();
        targets.remove(source.file.as_str());
        graph.insert(&source.file, targets);
    }
    graph
}

/// Some circle, with its first file repeated at the end.
fn find_circle(mut graph: Graph<'_>) -> Option<Vec<&str>> {
    // A file that imports nothing is on no circle. Once all such are gone, any walk meets itself.
    while let Some((&leaf, _)) = graph.iter().find(|(_, targets)| targets.is_empty()) {
        graph.remove(leaf);
        for targets in graph.values_mut() {
            targets.remove(leaf);
        }
    }
    let mut walk = Vec::new();
    let mut file = *graph.keys().next()?;
    while !walk.contains(&file) {
        walk.push(file);
        file = graph[file].first()?;
    }
    walk.push(file);
    Some(walk.into_iter().skip_while(|step| *step != file).collect())
}

#[test]
fn imports_run_one_way_and_pure_modules_do_no_io() {
    let layers = layers();
    let listed: BTreeSet<_> = layers.iter().map(|layer| &layer.module).collect();
    let root = Extractor::run(&segments("crate"), &read("src/lib.rs").unwrap());
    assert_eq!(listed, root.children.iter().collect());

    let mut breaches = Vec::new();
    for (row, layer) in layers.iter().enumerate() {
        let allowed = &layers[..=row];
        for Source { file, paths, .. } in sources(&layer.module) {
            for path in paths {
                let is_allowed = allowed.iter().any(|above| path.starts_with(&above.module));
                if path[0] == "crate" && !is_allowed {
                    breaches.push(format!("{file} imports {}", path.join("::")));
                }
                if layer.is_pure && !file.contains("/read/") && does_io(&path) {
                    breaches.push(format!("{file} is pure, but uses {}", path.join("::")));
                }
            }
        }
    }
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}

#[test]
fn the_consoles_files_form_no_circle() {
    let files = sources(&segments("crate::tui"));
    let mut graph = import_graph(&files);
    // A prompt or a job holds the function that takes its answer, so it names the state that holds
    // it.
    for (file, targets) in &mut graph {
        if file.contains("/prompt/") || *file == "src/tui/jobs.rs" {
            targets.remove("src/tui/state/mod.rs");
        }
    }
    if let Some(circle) = find_circle(graph) {
        panic!("each file imports the next:\n{}", circle.join("\n"));
    }
}

#[test]
fn a_circle_is_told_from_a_diamond() {
    let mut graph = Graph::from([
        ("a", ["b", "c"].into()),
        ("b", ["d"].into()),
        ("c", ["d"].into()),
        ("d", [].into()),
    ]);
    assert_eq!(find_circle(graph.clone()), None);
    graph.insert("d", ["c"].into());
    assert_eq!(find_circle(graph), Some(vec!["d", "c", "d"]));
}

/// Asserts which paths are seen in `code`, as the module `crate::top::file`.
#[track_caller]
fn sees(code: &str, expected: &str) {
    let seen = Extractor::run(&segments("crate::top::file"), code).resolved();
    assert_eq!(seen, expected.split_whitespace().map(segments).collect());
}

#[test]
fn the_extractor_sees_every_way_to_name_a_path() {
    // Groups, globs and renames.
    sees("use crate::{a::X, b::Y};", "crate::a::X crate::b::Y");
    sees("use std::{fs::{self, File}};", "std::fs std::fs::File");
    sees("use crate::a::*;", "crate::a");
    sees("use crate::a::X as Y;", "crate::a::X");

    // Inline paths.
    sees("fn f(x: Vec<crate::a::X>) {}", "crate::a::X");
    sees(
        "fn f() { super::g(Zoned::now()) }",
        "crate::top::g Zoned::now",
    );
    sees("fn f() { vec![g(crate::a::X, \"b::Y\")] }", "crate::a::X");

    // Relative paths.
    sees("use super::super::a::X;", "crate::a::X");
    sees("mod inner { use super::X; }", "crate::top::file::X");
    sees("mod child; pub use child::X;", "crate::top::file::child::X");
}

#[test]
fn the_extractor_skips_tests_and_visibilities() {
    sees("#[cfg(test)] mod tests { use a::X; } use b::Y;", "b::Y");
    sees("impl X { #[cfg(test)] fn f(x: crate::a::X) {} }", "");
    sees("pub(in crate::top) struct X;", "");
    let extractor = Extractor::run(&segments("crate"), "#[cfg(test)] mod tests; mod a;");
    assert_eq!(extractor.children, [segments("crate::a")]);
}
