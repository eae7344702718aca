#include "http_server.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <nlohmann/json.hpp>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

int httpStatusOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kFailedPrecondition:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kAborted:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

void answerError(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  if (status == 429 || status == 503) response.set_header("Retry-After", "1");
  response.set_content(fmt::format("{{\"error\":{}}}\n", jsonString(message)), "application/json");
}

void answerException(const httplib::Request& /*request*/, httplib::Response& response,
                     const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    answerError(response, httpStatusOf(failure.status()), messageOf(failure.status()));
  } catch (const std::exception& error) {
    answerError(response, 500, error.what());
  }
}

/// For the errors that no route has answered.
void explainRefusal(const httplib::Request& request, httplib::Response& response) {
  if (!response.body.empty()) return;
  std::string message = "the request is malformed or too large";
  if (response.status == 404)
    message = fmt::format("there is no {} {}", request.method, shown(request.path));
  answerError(response, response.status, message);
}

/// cpp-httplib prefers Brotli, at its slowest setting, which takes most of a second for a page. It
/// has no option for that, so the request is changed to accept gzip at most.
httplib::Server::HandlerResponse acceptOnlyGzip(const httplib::Request& request,
                                                httplib::Response& /*response*/) {
  constexpr const char* kHeader = "Accept-Encoding";
  const std::string accepted = request.get_header_value(kHeader);
  // The server's own request object is not const.
  httplib::Headers& headers = const_cast<httplib::Request&>(request).headers;
  headers.erase(kHeader);
  for (const absl::string_view coding : absl::StrSplit(accepted, ',')) {
    if (absl::StripAsciiWhitespace(coding) == "gzip") headers.emplace(kHeader, "gzip");
  }
  return httplib::Server::HandlerResponse::Unhandled;
}

void setListenerOptions(int socket) {
  // The default also lets a second instance listen on the same port, and take half of its requests.
  const int yes = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
#ifdef TCP_DEFER_ACCEPT
  // A connection that has sent nothing yet, as browsers and pools open them, then takes no thread.
  const int seconds = 60;
  setsockopt(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
#endif
}

}  // namespace

int HttpServer::Server::bindTo(const Address& address) {
  int port = address.port;
  if (port == 0) {
    port = bind_to_any_port(address.host);
  } else if (!bind_to_port(address.host, port)) {
    return -1;
  }
  // cpp-httplib lets only 5 connections wait, and one query opens as many as there are partitions.
  return port > 0 && ::listen(svr_sock_, SOMAXCONN) == 0 ? port : -1;
}

HttpServer::HttpServer(Address address, std::size_t threads,
                       const std::function<void(httplib::Server&)>& addRoutes)
    : address_(std::move(address)) {
  constexpr std::size_t kMostBodyBytes = std::size_t{4} << 20;
  server_.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server_.set_payload_max_length(kMostBodyBytes)
      .set_tcp_nodelay(true)
      .set_socket_options(setListenerOptions)
      .set_pre_routing_handler(acceptOnlyGzip)
      .set_exception_handler(answerException)
      .set_error_handler(httplib::Server::Handler(explainRefusal));
  // A connection that was kept alive would hold its thread while it is idle.
  server_.set_keep_alive_max_count(1);
  addRoutes(server_);

  const int port = server_.bindTo(address_);
  if (port < 0) fail("cannot listen on {}; it is in use, or not this machine's", address_.text());
  address_.port = port;

  listener_ = std::jthread([this] {
    if (!server_.listen_after_bind()) log("stopped listening on {}", address_.text());
    hasEnded_ = true;
  });
  // A server that is not yet running would miss its `stop`.
  while (!server_.is_running() && !hasEnded_)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

HttpServer::~HttpServer() { server_.stop(); }

std::string jsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace kafka_mirror
