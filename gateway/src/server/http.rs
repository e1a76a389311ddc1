//! The HTTP port: the browser client, its WebSocket, and the world's files.

mod forwarded;

use std::{
    net::IpAddr,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Extension, Json, Router,
    body::Bytes,
    extract::{Path, State, WebSocketUpgrade},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use hyper::{server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use pampa_world::{Pace, RegionId};
use tokio::time::{Instant, timeout, timeout_at};
use tower_http::{services::ServeDir, set_header::SetResponseHeaderLayer};

use super::{
    connection::{self, websocket_stream},
    outbox::Stream,
    shared::Shared,
    world::ServedWorld,
};
use crate::{Closing, Settings, admission::Permit, clock, rate, rate::Paces};

/// A connection takes no new request after this long, and has as long again to finish its last.
const LIFETIME: Duration = Duration::from_secs(60);
/// Requests each second on one connection.
const REQUEST_RATE: u32 = 100;
/// A proxy's client may ask for as much as it could on the connections that a browser opens by itself.
const FORWARDED_RATE: u32 = 6 * REQUEST_RATE;
const HEAD_LIMIT: usize = 16 << 10;
/// How long a request for the world waits for the gateway to have one.
const WORLD_WAIT: Duration = Duration::from_secs(5);
/// For the client that ships. What a studio's own needs is not known.
const POLICY: &str = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'";
const FOR_EVER: &str = "public, max-age=31536000, immutable";

pub(super) struct Site {
    open: Router,
    /// For plain HTTP on a port that speaks TLS.
    insecure: Router,
    refused: Router,
    shared: Arc<Shared>,
    /// One connection of a proxy carries many clients, and one client comes on many connections.
    forwarded_requests: Mutex<Paces<IpAddr>>,
}

impl Site {
    pub fn new(shared: &Arc<Shared>) -> Arc<Self> {
        let or_else = |name, value| {
            SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
        };
        let open = Router::new()
            .route("/world/owners.json", get(owners))
            .route("/world/{*path}", get(world_file))
            .layer(or_else(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"))
            .route("/ws", get(websocket))
            .route("/health", get(health));
        let open = match &shared.settings.web {
            Some(folder) => open.fallback_service(ServeDir::new(folder).fallback(get(library))),
            None => {
                open.fallback(get(embedded).layer(or_else(header::CONTENT_SECURITY_POLICY, POLICY)))
            }
        };
        let open = open
            .layer(or_else(header::CACHE_CONTROL, "no-cache"))
            .layer(or_else(header::X_CONTENT_TYPE_OPTIONS, "nosniff"));
        let insecure = Router::new().route("/health", get(health)).fallback(to_https);
        Arc::new(Self {
            open: open.with_state(shared.clone()),
            insecure: insecure.with_state(shared.clone()),
            refused: Router::new().fallback(refuse),
            shared: shared.clone(),
            forwarded_requests: Mutex::new(Paces::new(rate::per_second(FORWARDED_RATE))),
        })
    }

    pub async fn serve(&self, stream: Box<dyn Stream>, permit: Permit, lacks_tls: bool) {
        let (router, retire_at) = match (&permit.refusal, lacks_tls) {
            (Some(_), _) => (&self.refused, None),
            (None, true) => (&self.insecure, None),
            (None, false) => (&self.open, Some(Instant::now() + LIFETIME)),
        };
        let (requests, rate) = (Mutex::new(Pace::default()), rate::per_second(REQUEST_RATE));
        let (deadline, permit) = (retire_at.unwrap_or(permit.deadline), Arc::new(permit));
        let service = hyper::service::service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(permit.clone());
            let allowed = match permit.proxy {
                None => requests.lock().is_ok_and(|mut pace| pace.try_take(rate, clock::now(), 1)),
                Some(proxy) => self.allows_forwarded(proxy, request.headers()),
            };
            let router = if allowed { router } else { &self.refused };
            TowerToHyperService::new(router.clone()).call(request)
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.shared.settings.limits.handshake)
            .max_buf_size(HEAD_LIMIT)
            .keep_alive(retire_at.is_some())
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        let mut connection = pin!(connection);
        if timeout_at(deadline, &mut connection).await.is_err() && retire_at.is_some() {
            connection.as_mut().graceful_shutdown();
            _ = timeout(LIFETIME, connection).await;
        }
    }

    fn allows_forwarded(&self, proxy: IpAddr, headers: &HeaderMap) -> bool {
        let client = forwarded::client(proxy, headers, &self.shared.settings.proxy_from);
        let (source, requests) = (self.shared.admission.source(client), &self.forwarded_requests);
        source.unlimited
            || requests.lock().is_ok_and(|mut paces| paces.try_take(clock::now(), source.network))
    }
}

async fn websocket(
    State(shared): State<Arc<Shared>>,
    Extension(mut permit): Extension<Arc<Permit>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if !allows_origin(&shared.settings, &headers) {
        let why = "Pages of this origin may not connect: see --allow-origin.";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    // From now on the connection is one client's alone, and counts as theirs.
    if let Some(proxy) = permit.proxy {
        let client = forwarded::client(proxy, &headers, &shared.settings.proxy_from);
        let Some(own) = shared.admission.admit(client, false) else {
            return StatusCode::SERVICE_UNAVAILABLE.into_response();
        };
        permit = Arc::new(own);
    }
    if permit.refusal.is_some() {
        return refuse(Extension(permit)).await.into_response();
    }
    // A message may hold several frames, but more than this would be a flood anyway.
    let largest = shared.settings.limits.frame_bytes as usize * 4;
    upgrade
        .read_buffer_size(512)
        .write_buffer_size(0)
        .max_write_buffer_size(64 << 10)
        .max_message_size(largest)
        .max_frame_size(largest)
        .on_upgrade(async move |socket| {
            let limits = &shared.settings.limits;
            let (stream, deadline) =
                (websocket_stream(socket, limits), Instant::now() + limits.handshake);
            shared.connections.spawn(connection::serve(stream, permit, deadline, shared.clone()));
        })
}

/// Only browsers send `Origin`, and only they can be made to connect by a stranger's page.
fn allows_origin(settings: &Settings, headers: &HeaderMap) -> bool {
    let Some(origin) = headers.get(header::ORIGIN) else { return true };
    let Ok(origin) = origin.to_str() else { return false };
    if settings.allow_origin.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
        return true;
    }
    let Some(host) = host(headers) else { return false };
    // A stranger can point a name of their own at this host, and only a certificate gives that away.
    let name = host.host().trim_matches(['[', ']']);
    let rebound = !origin.starts_with("https://")
        && name.parse::<IpAddr>().is_err()
        && name.rsplit('.').next() != Some("localhost");
    !rebound && origin.parse::<Uri>().is_ok_and(|origin| origin.authority() == Some(&host))
}

fn host(headers: &HeaderMap) -> Option<Authority> {
    headers.get(header::HOST)?.to_str().ok()?.parse().ok()
}

async fn world(shared: &Shared) -> Result<Arc<ServedWorld>, StatusCode> {
    shared.world(Instant::now() + WORLD_WAIT).await.ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn world_file(
    State(shared): State<Arc<Shared>>,
    Path(path): Path<String>,
    headers: HeaderMap,
) -> Result<Response, StatusCode> {
    let world = world(&shared).await?;
    let file = world.version.borrow().files.get(&path).cloned().ok_or(StatusCode::NOT_FOUND)?;
    let version = &file.tag();
    let caching = file.immutable.then_some([(header::CACHE_CONTROL, FOR_EVER)]);
    let encoding = file.encoding.as_deref().map(|encoding| [(header::CONTENT_ENCODING, encoding)]);
    let response = tagged(&headers, version, &file.content_type, file.body.clone());
    Ok((caching, encoding, response).into_response())
}

async fn owners(State(shared): State<Arc<Shared>>) -> Result<Json<Vec<u64>>, StatusCode> {
    let world = world(&shared).await?;
    let directory = world.directory.borrow();
    let owner = |region| directory.owner(RegionId(region)).unwrap_or_default().0;
    Ok(Json((0..directory.regions.len() as u32).map(owner).collect()))
}

async fn embedded(uri: Uri, headers: HeaderMap) -> Result<Response, StatusCode> {
    let path = Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty());
    match pampa_web::page(path.unwrap_or("index.html")) {
        Some(file) => Ok(send(file, &headers)),
        None => library(uri, headers).await,
    }
}

async fn library(uri: Uri, headers: HeaderMap) -> Result<Response, StatusCode> {
    let file = pampa_web::library(uri.path().trim_start_matches('/'));
    Ok(send(file.ok_or(StatusCode::NOT_FOUND)?, &headers))
}

fn send(file: pampa_web::EmbeddedFile, headers: &HeaderMap) -> Response {
    let version = hex::encode(&file.metadata.sha256_hash()[..8]);
    tagged(headers, &version, file.metadata.mimetype(), Bytes::from_owner(file.data))
}

/// Leaves the body out if the browser has this version.
fn tagged(request: &HeaderMap, version: &str, content_type: &str, body: Bytes) -> Response {
    let tag = format!("\"{version}\"");
    let headers = [(header::ETAG, tag.as_str()), (header::CONTENT_TYPE, content_type)];
    match request.get(header::IF_NONE_MATCH).is_some_and(|known| known == &tag) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, body).into_response(),
    }
}

/// Anyone may ask, so the cause is left to the admin port's `/readyz`.
async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    match shared.world.borrow().as_ref().is_some_and(|world| world.readiness.borrow().is_ok()) {
        true => (StatusCode::OK, "taking players\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not taking players\n"),
    }
}

async fn to_https(headers: HeaderMap) -> Result<Redirect, StatusCode> {
    let host = host(&headers).ok_or(StatusCode::BAD_REQUEST)?;
    Ok(Redirect::temporary(&format!("https://{host}/")))
}

async fn refuse(Extension(permit): Extension<Arc<Permit>>) -> (StatusCode, String) {
    match &permit.refusal {
        Some(why @ Closing::Crowded) => (StatusCode::TOO_MANY_REQUESTS, why.to_string()),
        Some(why) => (StatusCode::SERVICE_UNAVAILABLE, why.to_string()),
        None => (StatusCode::TOO_MANY_REQUESTS, Closing::Flood("requests").to_string()),
    }
}
