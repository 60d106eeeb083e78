//! The descriptors that a config can name: the built-in ones, and the user's own on top.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use serde_json::{Map, Value};

use super::Descriptor;
use crate::disk::files;
use crate::error::{Error, Result, unknown};
use crate::formats::yaml;

/// One folder for each kind of provider, which is no part of its name.
static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/providers");

/// Descriptors by provider name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Catalog(BTreeMap<String, Descriptor>);

impl Catalog {
    /// The built-in descriptors, with those in `providers/` beside the config.
    pub fn load(config_dir: &Path) -> Result<Self> {
        let all = BUILT_IN.dirs().flat_map(Dir::files);
        let embedded =
            all.map(|it| Layer::parse(it.path(), it.contents_utf8().unwrap_or_default()));
        let mut catalog = Self::default();
        catalog.add(embedded.collect::<Result<_>>()?)?;
        // A cloud that hosts a vendor's models may be reached through that vendor's descriptor too.
        let vendors = catalog.0.values().filter(|descriptor| descriptor.extends.is_none());
        let vendors = vendors.flat_map(|descriptor| {
            descriptor.own_domains().map(|domain| (domain, descriptor.name.clone()))
        });
        let vendors: Arc<[_]> = vendors.collect();
        catalog.add(read_folder(&config_dir.join("providers"))?)?;
        for descriptor in catalog.0.values_mut() {
            descriptor.folder = Path::new(".").join(config_dir);
            descriptor.vendors = Arc::clone(&vendors);
        }
        Ok(catalog)
    }

    pub fn get(&self, name: &str) -> Option<&Descriptor> {
        self.0.get(name)
    }

    /// In alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The variables that hold a provider's key, although their names do not look secret.
    pub fn unusual_key_variables(&self) -> impl Iterator<Item = &str> {
        let variables = self.0.values().flat_map(Descriptor::key_variables);
        variables.map(String::as_str).filter(|name| !super::secrets::names_a_secret(name))
    }

    fn add(&mut self, mut layers: Vec<Layer>) -> Result<()> {
        layers.sort_by_key(|layer| (layer.own.extends.is_some(), layer.own.name.clone()));
        for layer in layers {
            let base = match &layer.own.extends {
                Some(name) => Some(self.get(name).ok_or_else(|| {
                    Error::in_file(&layer.path, unknown("provider to extend", name, self.names()))
                })?),
                None => self.get(&layer.own.name),
            };
            let descriptor = layer.over(base.cloned().unwrap_or_default())?;
            self.0.insert(descriptor.name.clone(), descriptor);
        }
        Ok(())
    }
}

fn read_folder(folder: &Path) -> Result<Vec<Layer>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut layers: Vec<Layer> = Vec::new();
    for path in files::list(folder)? {
        let name = files::name_of(&path).to_lowercase();
        if !(name.ends_with(".yaml") || name.ends_with(".yml")) {
            continue;
        }
        let layer = Layer::parse(&path, &yaml::read_text(&path)?)?;
        if let Some(twin) = layers.iter().find(|twin| twin.own.name == layer.own.name) {
            let message = format!("{} describes the same provider; keep one", twin.path.display());
            return Err(Error::in_file(&path, message));
        }
        layers.push(layer);
    }
    Ok(layers)
}

/// One descriptor file, which need only state what differs from the descriptor under it.
struct Layer {
    path: PathBuf,
    own: Descriptor,
    stated: Map<String, Value>,
}

impl Layer {
    fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut own: Descriptor = yaml::parse(path, text)?;
        own.name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Self { path: path.to_owned(), own, stated: yaml::parse(path, text)? })
    }

    fn over(self, mut base: Descriptor) -> Result<Descriptor> {
        let Self { path, own, stated } = self;
        macro_rules! replace {
            ($($key:ident)*) => {$(
                if stated.contains_key(stringify!($key)) {
                    base.$key = own.$key;
                }
            )*};
        }
        replace!(extends protocol command base_url base_url_env domains);
        replace!(api_key_env api_key_header api_key_optional bearer_token_env token_command);
        replace!(outputs max_tokens max_tokens_field reasoning_is_unbounded tool_choice);
        replace!(spaces_in_tool_fields drop_schema_keywords batch stream);
        replace!(workspace ok_exit isolate needs network reads_prompt max_cost);
        replace!(via install retries_after_timeout);
        base.env.extend(own.env);
        base.files.extend(own.files);
        base.headers.extend(own.headers);
        base.extra.extend(own.extra);
        base.models.extend(own.models);
        base.prices.extend(own.prices);
        base.name = own.name;
        base.stated.extend(stated.clone());
        if stated.contains_key("token_command") {
            // The command takes the place of the keys of the descriptor under it.
            base.api_key_env.retain(|_| stated.contains_key("api_key_env"));
            base.bearer_token_env.take_if(|_| !stated.contains_key("bearer_token_env"));
        }
        if stated.contains_key("api_key_env") || stated.contains_key("token_command") {
            base.home.clone_from(&base.base_url);
            if stated.contains_key("base_url") {
                // The file names its own server and key, so that key must not go to the addresses
                // of the descriptor under it.
                base.domains.retain(|_| stated.contains_key("domains"));
                base.base_url_env.take_if(|_| !stated.contains_key("base_url_env"));
                base.bearer_token_env.take_if(|_| !stated.contains_key("bearer_token_env"));
                base.token_command.retain(|_| stated.contains_key("token_command"));
            }
        }
        if let Some(problem) = base.workspace_problem(|key| stated.contains_key(key)) {
            return Err(Error::in_file(&path, problem));
        }
        match (base.protocol, base.command.is_empty()) {
            (None, true) => Err(Error::in_file(&path, "it needs protocol, command or extends")),
            (Some(_), false) => Err(Error::in_file(
                &path,
                "a provider has a protocol or a command, not both; give a command a name of its own",
            )),
            _ => Ok(base),
        }
    }
}
