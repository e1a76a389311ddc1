//! What the admin port serves. Nothing here changes anything.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{HeaderName, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use serde::Deserialize;

use crate::{
    guard::Guard,
    live::{Live, Unavailable},
};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 6] = [
    ("/", "text/html; charset=utf-8", include_str!("../static/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../static/style.css")),
    ("/main.js", SCRIPT, include_str!("../static/main.js")),
    ("/api.js", SCRIPT, include_str!("../static/api.js")),
    ("/map.js", SCRIPT, include_str!("../static/map.js")),
    ("/panels.js", SCRIPT, include_str!("../static/panels.js")),
];
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";
const HARDENING: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

#[derive(Deserialize)]
struct Search {
    name: String,
}

pub(crate) fn all(guard: Guard, members: usize, live: Live) -> Router {
    let metrics =
        async || ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], pampa_telemetry::scrape());
    let files = FILES.into_iter().fold(Router::new(), |routes, (path, kind, text)| {
        routes.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    });
    files
        .route("/metrics", get(metrics))
        .route("/api/world", get(world))
        .route("/api/planes/{plane}", get(plane))
        .route("/api/cluster", get(cluster))
        .route("/api/characters", get(characters))
        .layer(middleware::from_fn_with_state(guard, Guard::check))
        // An orchestrator's probes carry no secret.
        .route("/livez", get(async || verdict(pampa_telemetry::liveness())))
        .route("/readyz", get(async move || verdict(pampa_telemetry::readiness(members))))
        .layer(middleware::map_response(async |response: Response| (HARDENING, response)))
        .with_state(Arc::new(live))
}

fn verdict(health: Result<(), String>) -> (StatusCode, String) {
    match health {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
    }
}

async fn world(State(live): State<Arc<Live>>) -> Result<Response, Unavailable> {
    Ok(Json(&*live.atlas().await?).into_response())
}

async fn plane(
    State(live): State<Arc<Live>>,
    Path(plane): Path<u32>,
) -> Result<Response, Unavailable> {
    Ok(match live.atlas().await?.picture(plane) {
        Some(png) => ([(header::CONTENT_TYPE, "image/png")], png).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    })
}

async fn cluster(State(live): State<Arc<Live>>) -> Result<Response, Unavailable> {
    Ok(([(header::CONTENT_TYPE, "application/json")], live.cluster().await?).into_response())
}

async fn characters(
    State(live): State<Arc<Live>>,
    Query(search): Query<Search>,
) -> Result<Response, Unavailable> {
    Ok(Json(live.find(&search.name).await?).into_response())
}

impl IntoResponse for Unavailable {
    fn into_response(self) -> Response {
        (StatusCode::SERVICE_UNAVAILABLE, self.to_string()).into_response()
    }
}
