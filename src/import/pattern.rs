//! Paths of result files with `{dataset}`, `{project}` and wildcards in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::case::Project;
use crate::disk::files;
use crate::error::{Error, Result};

const PROJECT: &str = "{project}";
const CASE: &str = "{case}";
const DATASET: &str = "{dataset}";

#[derive(Clone, Copy)]
pub(crate) struct PathPattern<'a> {
    /// As the user wrote it.
    pub written: &'a Path,
    /// The folder that it is relative to.
    pub folder: &'a Path,
    /// What `{dataset}` stands for.
    pub dataset: &'a Path,
}

impl PathPattern<'_> {
    pub fn is_for_each_project(&self) -> bool {
        self.written.to_string_lossy().contains(PROJECT) && !self.path().exists()
    }

    pub fn is_for_each_case(&self) -> bool {
        self.written.to_string_lossy().contains(CASE) && !self.path().exists()
    }

    /// The path with nothing filled in.
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.written)
    }

    /// The path for one project or case. `escape` keeps folders' names from acting as wildcards.
    fn fill(&self, project: &str, escape: fn(&str) -> String) -> PathBuf {
        let escaped = |path: &Path| escape(&path.to_string_lossy());
        let dataset = escaped(&std::path::absolute(self.dataset).unwrap_or_default());
        let written = self.written.to_string_lossy();
        let parts = written
            .split(DATASET)
            .map(|part| part.replace(CASE, PROJECT).replace(PROJECT, &escape(project)));
        Path::new(&escaped(self.folder)).join(parts.collect::<Vec<_>>().join(&dataset))
    }

    /// The files that it names, in the order of their numbers. One that exists is taken as it is.
    pub fn files(&self, project: &str) -> Result<Vec<PathBuf>> {
        let plain = [self.path(), self.fill(project, str::to_owned)];
        if let Some(path) = plain.into_iter().find(|path| path.exists()) {
            return Ok(vec![path]);
        }
        let pattern = self.fill(project, glob::Pattern::escape);
        let found = files::glob(Path::new(""), &pattern.to_string_lossy())
            .map_err(|cause| Error::in_file(self.written, format!("bad pattern: {cause}")))?;
        let mut paths: Vec<PathBuf> = found.collect::<Result<_, _>>().map_err(Error::input)?;
        paths.retain(|path| path.is_file());
        paths.sort_by_cached_key(|path| (path.as_os_str().len(), path.clone()));
        Ok(paths)
    }

    /// Each project that has files, with them.
    pub fn files_of(&self, projects: &[Arc<Project>]) -> Result<Vec<(Arc<Project>, Vec<PathBuf>)>> {
        self.files_of_ids(projects.iter().map(|project| (&*project.id, project.clone())))
    }

    /// The files for each id that has any, with what the id stands for.
    pub fn files_of_ids<'a, T: Send>(
        &self,
        ids: impl Iterator<Item = (&'a str, T)>,
    ) -> Result<Vec<(T, Vec<PathBuf>)>> {
        let files_of = |(id, owner): (&'a str, T)| Ok((id, owner, self.files(id)?));
        let mut found: Vec<(&str, T, Vec<PathBuf>)> =
            Vec::from_iter(ids).into_par_iter().map(files_of).collect::<Result<_>>()?;
        // `{project}-*.json` finds the files of `app-fixed` for `app` too: the longer id has them.
        let claims = found.iter().flat_map(|(id, _, paths)| paths.iter().map(move |it| (it, id)));
        let longest = claims.map(|(path, id)| (path.clone(), id.len())).into_grouping_map().max();
        found.retain_mut(|(id, _, paths)| {
            paths.retain(|path| longest[path] == id.len());
            !paths.is_empty()
        });
        Ok(found.into_iter().map(|(_, owner, paths)| (owner, paths)).collect())
    }

    /// Says that nothing was found, with one project's path as an example.
    pub fn not_found(&self, projects: &[Arc<Project>]) -> String {
        let example = self.fill(projects.first().map_or(PROJECT, |p| &p.id), str::to_owned);
        let shown = example.display();
        match (self.is_for_each_project(), projects.is_empty()) {
            (true, true) => {
                format!("{shown} names a project, but this dataset has only single files")
            }
            (true, false) => {
                format!("no project has such a file; the first one's would be {shown}")
            }
            _ if shown.to_string().contains(['*', '?']) => format!("no file matches {shown}"),
            _ => files::not_found(&example),
        }
    }

    /// A name for a scanner that gives none: the first plain part after the project's, or else the
    /// last plain part.
    pub(super) fn name(&self) -> String {
        let parts = self.written.iter().map(|part| part.to_string_lossy().into_owned());
        let parts: Vec<String> = parts.collect();
        let is_plain = |part: &&String| !part.contains(['{', '*', '?', '[']);
        let after = parts.iter().skip_while(|part| !part.contains(PROJECT)).find(is_plain);
        match after.or(parts.iter().rfind(is_plain)) {
            Some(part) if Some(part) == parts.last() => super::stem(Path::new(part)),
            part => part.map_or("results".to_owned(), String::clone),
        }
    }
}
