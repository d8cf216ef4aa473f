//! A web server on this machine that stands in for the hub, and for a data set's host.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

/// Serves `files` by the last part of a request's path, until the tests end. Returns its address.
pub fn serve(files: HashMap<&'static str, Vec<u8>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = Vec::from_iter(
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
            );
            let [method, path, _] = Vec::from_iter(request[0].split(' '))[..] else { continue };
            let name = path.rsplit('/').next().unwrap();
            let (status, body) = files
                .get(name)
                .map_or(("404 Not Found\r\nx-error-code: EntryNotFound", &[][..]), |body| ("200 OK", body));
            let (commit, len) = ("0".repeat(40), body.len());
            let head = format!(
                "HTTP/1.1 {status}\r\netag: \"{len}\"\r\nx-repo-commit: {commit}\r\ncontent-length: {len}\r\nconnection: close\r\n\r\n"
            );
            drop(stream.write_all(&[head.as_bytes(), if method == "HEAD" { &[] } else { body }].concat()));
        }
    });
    address
}
