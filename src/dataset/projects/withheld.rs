//! The files of a project that no scanner sees unless `reveal` names them.
//!
//! Which files are shown reaches cassette keys, so these lists are frozen once released.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ignore::WalkBuilder;
use regex::regex;

use super::patterns::Patterns;
use crate::case::{Tree, language_of};
use crate::dataset::git;

pub(super) fn built_in(patterns: &str) -> Patterns {
    Patterns::new(patterns.split_whitespace()).expect("the patterns are valid")
}

/// Whether no report may quote a file. A scanner may have seen credentials that the tree lacks.
pub(crate) fn is_withheld(tree: Option<&Tree>, path: &str) -> bool {
    match tree {
        Some(tree) if tree.exists(path) => tree.text(path).is_none(),
        _ => is_credential(path),
    }
}

/// Whether a file's name says that it holds keys, tokens or passwords.
pub(crate) fn is_credential(path: &str) -> bool {
    static NAMES: LazyLock<Patterns> = LazyLock::new(|| {
        built_in(
            ".env .env[!a-z]* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.* .secrets \
             {env,*.env}.{local,dev,development,prod,production,stage,staging,test,secret,secrets} \
             local.settings.json auth.json .*_history .history .Rhistory .Renviron .viminfo \
             .npmrc .yarnrc .yarnrc.yml .pypirc .netrc _netrc .git-credentials .htpasswd .pgpass \
             .my.cnf .dockercfg .s3cfg .boto .vault-token .vault_pass* .terraformrc .sentryclirc \
             .aws .azure .ssh .gnupg .kube **/.docker/config.json **/.cargo/credentials* \
             **/.gem/credentials **/.m2/settings.xml kubeconfig *.kubeconfig \
             id_rsa id_dsa id_ecdsa id_ed25519 *.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx,ovpn} \
             *.tfstate *.tfstate.* *.tfvars *.tfvars.json *.publishsettings \
             {credentials,.credentials,secrets}.{json,yml,yaml,toml,ini,properties} \
             client_secret*.json service[-_]account*.json \
             !*.{example,sample,template,dist} !{example,sample}.env \
             !.env[_-]{example,sample,template,dist}",
        )
    });
    // Code in a folder that happens to have such a name, as `.env/` or `api.key/`, is still code.
    let is_named = |path: &str| NAMES.matches(path) && language_of(path).is_none();
    // An editor's or a person's copy holds what the original does.
    let copy = regex::regex!(r"(?i)(~|[._ -](bak|backup|old|orig|save|copy|swp|tmp|\d+))+$");
    is_named(path) || copy.find(path).is_some_and(|ending| is_named(&path[..ending.start()]))
}

/// Whether a file of any name is a private key, alone or in a cloud account's JSON.
pub(super) fn is_private_key(text: &str) -> bool {
    regex!(r#"\A\s*(?:\{[^{}]*"private_key": *")?-----BEGIN [A-Z ]*PRIVATE KEY"#).is_match(text)
}

/// Whether this is a `.env` file. In a working folder it holds the user's own keys.
pub(super) fn is_dotenv(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".env" || name.starts_with(".env.")
}

/// Whether a file sets up a coding agent, with hooks, plugins or MCP servers that it would start.
pub(crate) fn is_agent_setting(path: &str) -> bool {
    static NAMES: LazyLock<Patterns> = LazyLock::new(|| {
        built_in(
            ".claude .claude.json .claude-plugin .codex .gemini .opencode opencode.json \
             opencode.jsonc .mcp.json .agents .cursor .windsurf .continue .roo .kiro .qwen \
             .aider.conf.yml **/.vscode/mcp.json **/.github/hooks",
        )
    });
    NAMES.matches(path)
}

/// The files that git ignores in a working folder, out of `paths`.
pub(super) fn ignored<'a>(folder: &Path, paths: &'a [String]) -> HashSet<&'a str> {
    let is_under_git = folder.ancestors().any(|above| above.join(".git").exists());
    let tracked = if is_under_git { git::tracked(folder) } else { HashSet::new() };
    // A repository that ignores the whole folder has no rules for what is in it.
    let is_in_repository = is_under_git && !(tracked.is_empty() && git::ignores(folder));
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).git_ignore(true).require_git(is_in_repository);
    walk.parents(is_in_repository).git_exclude(is_in_repository).git_global(is_in_repository);
    walk.current_dir(folder).filter_entry(|entry| entry.file_name() != ".git");
    let kept: HashSet<PathBuf> = walk.build().flatten().map(ignore::DirEntry::into_path).collect();
    let is_ignored = |path: &&str| !tracked.contains(*path) && !kept.contains(&folder.join(path));
    paths.iter().map(String::as_str).filter(is_ignored).collect()
}

#[test]
fn credentials_and_agents_settings_are_known_by_name() {
    for path in ["a/.env.local", "Prod.env", "a/.aws/credentials", "tls/site.PEM", "secrets.yml"] {
        assert!(is_credential(path), "{path}");
    }
    for path in [".env.example", "secrets.py", "id_rsa.pub", "api.key/load.go", "environment"] {
        assert!(!is_credential(path), "{path}");
    }
    assert!(is_agent_setting("web/.claude/settings.json") && is_agent_setting(".mcp.json"));
    assert!(!is_agent_setting("src/claude.py") && !is_agent_setting(".vscode/launch.json"));
}

#[test]
fn variants_and_copies_of_a_credential_file_are_credentials() {
    let withheld = ".env~ .env-local a/.env_backup .env2 env.local app.env.production auth.json \
                    local.settings.json .bash_history .npmrc.bak secrets.yml~ id_rsa_old a.pem.1";
    withheld.split(' ').for_each(|path| assert!(is_credential(path), "{path}"));
    let shown = "env.py environment.ts .env.d.ts env.sh env.yml .env-example .envoy/a.yaml \
                 auth.js env-prod/main.tf settings.json app.py.bak 1 a/.1";
    shown.split(' ').for_each(|path| assert!(!is_credential(path), "{path}"));
}
