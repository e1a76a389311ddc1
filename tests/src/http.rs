//! Plain HTTP requests, which follow no redirect and use no proxy.

use axum::http::{Request, Response};
use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};

/// The status and the body, if anything answers.
pub async fn get(url: &str, headers: &[(&str, &str)]) -> Option<(u16, String)> {
    let response = get_response(url, headers).await?;
    Some((response.status().as_u16(), String::from_utf8_lossy(response.body()).into()))
}

/// The whole response, if anything answers.
pub async fn get_response(url: &str, headers: &[(&str, &str)]) -> Option<Response<Bytes>> {
    let request =
        headers.iter().fold(Request::get(url), |it, &(name, value)| it.header(name, value));
    let request = request.body(Empty::<Bytes>::new()).expect("a valid request");
    let client = Client::builder(TokioExecutor::new()).build_http();
    let (head, body) = client.request(request).await.ok()?.into_parts();
    Some(Response::from_parts(head, body.collect().await.ok()?.to_bytes()))
}
