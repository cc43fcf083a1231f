// An asio handler, which no std::function holds, runs after its object was freed.
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <memory>

struct Peer {
    long id;
    long* sent;
    void ping(asio::io_context& io) {
        asio::post(io, [this] { ++*sent; });  // handler
    }
};

int main() {
    asio::io_context io;
    long sent = 0;
    auto peer = std::make_unique<Peer>(Peer{1, &sent});
    peer->ping(io);
    peer.reset();
    io.run();
    return sent;
}
