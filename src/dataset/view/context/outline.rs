//! A helper file cut into members that can be shown one by one.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::{imports, words};
use crate::code::syntax::Grammar;
use crate::dataset::view::{pattern, strip::strip};

/// A variable that a line starts by setting, or a function that it defines.
static SETS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:def (\w+)|(\w+) *(?::[^=\n]*)?\+?=[^=])"));

/// A name used on the result of a call. It does not refer to this file's member of that name.
static CHAINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\)\s*\.\w+"));

#[derive(Default)]
pub(super) struct Outline {
    /// In the order of the file; a class comes before its members.
    pub members: Vec<Member>,
    /// Java's imports, which are followed but not shown.
    pub imports: Vec<String>,
    variables: HashSet<String>,
}

/// A function, field or statement, or the head of a class.
#[derive(Default)]
pub(super) struct Member {
    /// What it defines or changes.
    pub names: Vec<String>,
    /// The words in it that may be other members of the file.
    pub uses: Vec<String>,
    /// Without comments, and indented as in the file.
    pub text: String,
    pub parameters: String,
    /// The member that is its class.
    pub class: Option<usize>,
    /// Only its own file can use it.
    pub private: bool,
    pub is_static: bool,
    /// It is shown whenever its class is used or, if it is in no class, whenever its file is.
    pub always: bool,
    /// It is a statement of a Java `static` block.
    in_static: bool,
    /// What closes a class after its members.
    end: Option<&'static str>,
}

impl Outline {
    pub fn of(source: &str, grammar: Grammar) -> Self {
        let code = strip(source, grammar);
        let mut outline = Self::default();
        if let Some(tree) = grammar.parse(&code) {
            let root = tree.root_node();
            for node in root.named_children(&mut root.walk()) {
                outline.add(&code, node, None, grammar);
            }
        }
        if grammar == Grammar::Java {
            outline.imports = imports(&code).into_iter().map(str::to_owned).collect();
        }
        outline
    }

    fn add(&mut self, code: &str, node: Node, class: Option<usize>, grammar: Grammar) {
        let java = grammar == Grammar::Java;
        let definition = node.child_by_field_name("definition").unwrap_or(node);
        let field = |name: &str| definition.child_by_field_name(name);
        let text_of = |node: Node| code[node.byte_range()].to_owned();
        let mut member =
            Member { class, text: indented(code, node, node.end_byte()), ..Member::default() };
        member.names.extend(field("name").map(text_of));
        member.parameters = field("parameters").map(text_of).unwrap_or_default();
        let modifiers = node.child(0).filter(|first| first.kind() == "modifiers").map(text_of);
        let is = |modifier: &str| modifiers.iter().any(|all| words(all).any(|one| one == modifier));
        (member.private, member.is_static) = (is("private"), is("static"));
        member.always = java && class.is_none();
        let mut body = None;
        match definition.kind() {
            "package_declaration" | "import_declaration" => return,
            // A class inside a class is shown whole.
            "class_declaration" | "interface_declaration" | "class_definition"
                if class.is_none() =>
            {
                body = field("body");
                let head = body.map_or(node.end_byte(), |body| body.start_byte());
                member.text = indented(code, node, head) + if java { " {" } else { "" };
                member.end = Some(if java { "}\n" } else { "" });
            }
            "static_initializer" => {
                let first = self.members.len();
                let block = node.named_child(0).unwrap_or(node);
                for statement in block.named_children(&mut block.walk()) {
                    self.add(code, statement, class, grammar);
                }
                for statement in &mut self.members[first..] {
                    (statement.in_static, statement.private) = (true, true);
                }
                return;
            }
            "constructor_declaration" => member.always = true,
            "function_definition" => member.always = member.names[..] == ["__init__"],
            "import_statement" | "import_from_statement" => {
                let bound = member.text.split_once("import").map_or("", |(_, bound)| bound);
                member.names =
                    words(bound).filter(|&word| word != "as").map(str::to_owned).collect();
                member.private = definition.kind() == "import_statement";
            }
            "field_declaration" | "constant_declaration" | "local_variable_declaration" => {
                let mut cursor = node.walk();
                let variables = node.children_by_field_name("declarator", &mut cursor);
                let names = variables.filter_map(|variable| variable.child_by_field_name("name"));
                member.names.extend(names.map(text_of));
            }
            _ if member.names.is_empty() => {
                member.names = set_by(&member.text).map(str::to_owned).collect();
                // `ALLOWED.add(name)` changes a variable that is declared above it.
                let firsts = member.text.lines().filter_map(|line| words(line).next());
                let changed = firsts.filter(|&word| self.variables.contains(word));
                member.names.extend(changed.map(str::to_owned));
            }
            _ => {}
        }
        if member.parameters.is_empty() && !definition.kind().starts_with("import") {
            self.variables.extend(member.names.iter().cloned());
        }
        // A Python function's own variables hide those of its module.
        let mut locals = HashSet::new();
        if definition.kind() == "function_definition" && !member.text.contains("global ") {
            let parameters = member.parameters.split(',').filter_map(|one| words(one).next());
            locals.extend(set_by(&member.text).chain(parameters));
        }
        let unchained = CHAINED.replace_all(&member.text, ")");
        let uses = words(&unchained).filter(|word| !locals.contains(word));
        member.uses = uses.map(str::to_owned).collect();
        let class = Some(self.members.len());
        self.members.push(member);
        if let Some(body) = body {
            for node in body.named_children(&mut body.walk()) {
                self.add(code, node, class, grammar);
            }
        }
    }

    /// The members that are `shown`, as code.
    pub fn render(&self, shown: &[bool]) -> String {
        let members = self.members.iter().zip(shown).filter(|(_, shown)| **shown);
        let mut members = members.map(|(member, _)| member).peekable();
        let mut code = String::new();
        let mut in_static = false;
        while let Some(member) = members.next() {
            if member.in_static && !in_static {
                code.push_str("    static {\n");
            }
            code.extend([&member.text, "\n"]);
            let next = members.peek();
            in_static = member.in_static && next.is_some_and(|next| next.in_static);
            if member.in_static && !in_static {
                code.push_str("    }\n");
            }
            if next.is_none_or(|next| next.class.is_none()) {
                let class = member.class.map_or(member, |class| &self.members[class]);
                code.push_str(class.end.unwrap_or_default());
            }
        }
        code
    }
}

/// The code from the start of a node to `end`, with the indent of its first line.
fn indented(code: &str, node: Node, end: usize) -> String {
    let start = code[..node.start_byte()].trim_end_matches([' ', '\t']).len();
    code[start..end].trim_end().to_owned()
}

fn set_by(code: &str) -> impl Iterator<Item = &str> {
    SETS.captures_iter(code).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}
