//! A controller's sites.

use controller::{Api, Reader, Request};
use serde::{Deserialize, Serialize};

use crate::{Result, Site};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SiteRow {
    #[serde(rename(deserialize = "_id"))]
    pub id: Option<String>,
    /// The slug that URLs use.
    pub name: String,
    /// What the controller's own pages call it.
    #[serde(rename(deserialize = "desc"))]
    pub label: Option<String>,
}

pub async fn sites(reader: &Reader) -> Result<Vec<SiteRow>> {
    Ok(reader.read(&Request::get(Api::Network, "api/self/sites")).await?.data()?)
}

pub async fn site_id(site: &Site) -> Result<Option<String>> {
    if let Some(id) = site.id_as_read() {
        return Ok(Some(id));
    }
    Ok(sites(site.reader()).await?.into_iter().find(|row| row.name == site.slug).and_then(|row| row.id))
}

#[derive(Deserialize)]
struct OfficialSite {
    pub id: String,
    #[serde(rename = "internalReference")]
    pub slug: String,
}

/// Every row of a list of the official API, which comes in pages.
async fn official_list<T: serde::de::DeserializeOwned>(reader: &Reader, request: Request) -> Result<Vec<T>> {
    #[derive(Deserialize)]
    struct Page<T> {
        data: Vec<T>,
        #[serde(rename = "totalCount")]
        total: usize,
    }
    let mut rows = Vec::new();
    loop {
        let page: Page<T> =
            reader.read(&request.clone().query("offset", rows.len()).query("limit", 200)).await?.data()?;
        let is_last = page.data.is_empty() || rows.len() + page.data.len() >= page.total.min(100_000);
        rows.extend(page.data);
        if is_last {
            return Ok(rows);
        }
    }
}

async fn official_sites(reader: &Reader) -> Result<Vec<OfficialSite>> {
    official_list(reader, Request::get(Api::Integration, "sites")).await
}

/// The sites that a slug, id, label or official UUID may mean. A slug or id wins over labels.
pub async fn site_named(reader: &Reader, name: &str) -> Result<Vec<SiteRow>> {
    let mut sites = sites(reader).await?;
    let mut slug =
        sites.iter().find(|site| site.name == name || site.id.as_deref() == Some(name)).map(|site| site.name.clone());
    let is_uuid = name.len() == 36 && name.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    if slug.is_none() && is_uuid {
        slug = official_sites(reader)
            .await?
            .into_iter()
            .find(|site| site.id.eq_ignore_ascii_case(name))
            .map(|site| site.slug);
    }
    sites.retain(|site| match &slug {
        Some(slug) => site.name == *slug,
        None => site.label.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(name)),
    });
    Ok(sites)
}
