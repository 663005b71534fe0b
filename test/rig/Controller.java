import hudson.remoting.AbstractByteBufferCommandTransport;
import hudson.remoting.Callable;
import hudson.remoting.Capability;
import hudson.remoting.Channel;
import hudson.remoting.ChannelBuilder;
import hudson.remoting.Engine;
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Logger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jenkinsci.remoting.RoleChecker;
import org.jenkinsci.remoting.engine.*;
import org.jenkinsci.remoting.protocol.IOHub;
import org.jenkinsci.remoting.protocol.cert.PublicKeyMatchingX509ExtendedTrustManager;
import org.jenkinsci.remoting.protocol.impl.ConnectionRefusalException;

/**
 * A stand-in controller for the real agent. JNLP4 and the channel are remoting's own server side;
 * the HTTP answers and the WebSocket framing imitate Jenkins. Its arguments are a key store
 * and an address, where it listens on ports 8080 and 50000.
 *
 * <p>Each line of standard input is key=value or do=action, and gets one line back: "ok" or
 * "error", and the output in base64.
 */
public class Controller {
  static final ExecutorService POOL = Executors.newCachedThreadPool();
  static final Map<String, String> DEFAULTS =
      Map.of(
          "status", "200", "name", "agent-1", "secret", "0123456789abcdef".repeat(4),
          "min", "3.0", "busy", "0", "cmd", "", "discovery", "", "ws", "", "keepalive", "0",
          "stall", "0");
  static final String COOKIE = JnlpConnectionState.COOKIE_KEY;

  final Map<String, String> settings = new ConcurrentHashMap<>(DEFAULTS);
  final List<Closeable> listeners = new ArrayList<>();
  final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  final Map<String, Channel> channels = new ConcurrentHashMap<>();
  final IOHub hub = IOHub.create(POOL);
  final SSLContext tls = SSLContext.getInstance("TLS");
  final String identity;
  final String address;

  Controller(File keyStore, String address) throws Exception {
    this.address = address;
    char[] password = "changeit".toCharArray();
    KeyStore store = KeyStore.getInstance(keyStore, password);
    identity = base64(store.getCertificate("jenkins").getPublicKey().getEncoded());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
    keys.init(store, password);
    TrustManager trust = new PublicKeyMatchingX509ExtendedTrustManager(false, true);
    tls.init(keys.getKeyManagers(), new TrustManager[] {trust}, null);
  }

  public static void main(String[] args) throws Exception {
    Controller controller = new Controller(new File(args[0]), args[1]);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] pair = line.split("=", 2);
      try {
        String output = pair[0].equals("do") ? controller.act(pair[1]) : controller.set(pair[0], pair[1]);
        System.out.println("ok " + base64(output.getBytes()));
      } catch (Exception e) {
        System.out.println("error " + base64(e.toString().getBytes()));
      }
    }
    System.exit(0);
  }

  static String base64(byte[] data) {
    return Base64.getEncoder().encodeToString(data);
  }

  String set(String key, String value) {
    String fallback = Objects.requireNonNull(DEFAULTS.get(key), "no such setting: " + key);
    settings.put(key, value.isEmpty() ? fallback : value);
    return "";
  }

  String act(String action) throws Exception {
    switch (action) {
      case "up" -> {
        listen(new ServerSocket(), 8080, this::serveHttp);
        listen(ServerSocketChannel.open().socket(), 50000, this::serveAgentPort);
      }
      case "down" -> {
        for (Closeable listener : listeners) listener.close();
        listeners.clear();
        act("drop");
      }
      case "drop" -> {
        channels.clear();
        for (Socket socket : List.copyOf(sockets)) socket.close();
      }
      case "close" -> {
        for (Channel channel : List.copyOf(channels.values())) channel.close();
      }
      case "remove" -> {
        settings.put("name", "-");
        act("close");
      }
      case "noreconnect" -> channel().call(new NoReconnect());
      case "terminate" -> {
        act("noreconnect");
        act("close");
      }
      case "sh" -> {
        return channel().call(new Shell(settings.get("cmd")));
      }
      case "plugin" -> {
        // The agent must load the class Plugin from the jar that "cmd" names, as it does a plugin's.
        java.net.URL[] jar = {new java.io.File(settings.get("cmd")).toURI().toURL()};
        Class<?> type = new java.net.URLClassLoader(jar, getClass().getClassLoader()).loadClass("Plugin");
        return channel().call((Callable<?, ? extends Exception>) type.getConstructor().newInstance()).toString();
      }
      case "transfer" -> {
        for (int i = 0; i < 60; i++) channel().call(new Mebibyte());
      }
      case "oversize" -> {
        Channel channel = channel();
        POOL.submit(() -> channel.call(new Oversize(new byte[128 << 20])));
      }
      case "dial" -> channel().call(new Dial(settings.get("cmd")));
      case "hangup" -> channel().call(new Dial(""));
      case "identity" -> {
        return identity;
      }
      default -> throw new IOException("no such action: " + action);
    }
    return "";
  }

  /** The agent may log its connection a moment before this side has the channel. */
  Channel channel() throws Exception {
    for (int i = 0; i < 3000 && channels.isEmpty(); i++) Thread.sleep(10);
    return channels.values().iterator().next();
  }

  /** What the Kubernetes plugin sends at the end of a build. */
  static class NoReconnect implements Callable<Void, IOException> {
    public Void call() {
      Engine.current().setNoReconnect(true);
      Logger.getLogger("kubernetes").info("Disabled agent engine reconnects.");
      return null;
    }

    public void checkRoles(RoleChecker checker) {}
  }

  record Shell(String script) implements Callable<String, Exception> {
    public String call() throws Exception {
      Process process = new ProcessBuilder("sh", "-c", script).redirectErrorStream(true).start();
      return new String(process.getInputStream().readAllBytes());
    }

    public void checkRoles(RoleChecker checker) {}
  }

  /** A plugin that keeps a socket of its own to HOST:PORT. Without an address it closes the socket. */
  record Dial(String address) implements Callable<Void, IOException> {
    static final String KEY = "plugin.socket";

    public Void call() throws IOException {
      if (address.isEmpty()) {
        ((Socket) System.getProperties().remove(KEY)).close();
      } else {
        String[] parts = address.split(":");
        System.getProperties().put(KEY, new Socket(parts[0], Integer.parseInt(parts[1])));
      }
      return null;
    }

    public void checkRoles(RoleChecker checker) {}
  }

  record Mebibyte() implements Callable<byte[], IOException> {
    public byte[] call() {
      return new byte[1 << 20];
    }

    public void checkRoles(RoleChecker checker) {}
  }

  /** A request that does not fit into a small heap. */
  record Oversize(byte[] ballast) implements Callable<Void, IOException> {
    public Void call() {
      return null;
    }

    public void checkRoles(RoleChecker checker) {}
  }

  interface Handler {
    void serve(Socket socket) throws Exception;
  }

  void listen(ServerSocket server, int port, Handler handler) throws IOException {
    server.setReuseAddress(true);
    server.bind(new InetSocketAddress(address, port));
    Thread acceptor = new Thread(() -> accept(server, handler));
    acceptor.start();
    listeners.add(
        () -> {
          server.close();
          try {
            acceptor.join(); // the port stays bound until accept has returned
          } catch (InterruptedException e) {
            throw new InterruptedIOException();
          }
        });
  }

  void accept(ServerSocket server, Handler handler) {
    try {
      while (true) {
        Socket socket = server.accept();
        socket.setTcpNoDelay(true);
        sockets.removeIf(Socket::isClosed);
        sockets.add(socket);
        POOL.submit(
            () -> {
              try {
                handler.serve(socket);
              } catch (Exception e) {
                socket.close();
              }
              return null;
            });
      }
    } catch (IOException closed) {
      // the controller is down
    }
  }

  final JnlpClientDatabase nodes =
      new JnlpClientDatabase() {
        public boolean exists(String name) {
          return settings.get("name").equals(name) || settings.get("name").equals("*");
        }

        public String getSecretOf(String name) {
          return settings.get("secret");
        }
      };

  final JnlpConnectionStateListener receiver =
      new JnlpConnectionStateListener() {
        public void afterProperties(JnlpConnectionState state) {
          stallOnce();
          if (settings.get("busy").equals("1")) {
            String name = state.getProperty(JnlpConnectionState.CLIENT_NAME_KEY);
            state.reject(
                new ConnectionRefusalException(
                    name + " is already connected to this controller. Rejecting this connection."));
          } else {
            state.approve();
          }
        }

        public void afterChannel(JnlpConnectionState state) {
          channels.put(state.getProperty(JnlpConnectionState.CLIENT_NAME_KEY), state.getChannel());
        }

        public void channelClosed(JnlpConnectionState state) {
          channels.values().remove(state.getChannel());
        }
      };

  /** With stall=1, the next handshake never ends. */
  void stallOnce() {
    if (settings.replace("stall", "1", "0")) {
      while (true) java.util.concurrent.locks.LockSupport.park();
    }
  }

  static void put(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
  }

  void serveAgentPort(Socket socket) throws Exception {
    String protocol = new DataInputStream(socket.getInputStream()).readUTF();
    if (protocol.equals("Protocol:JNLP4-connect")) {
      new JnlpProtocol4Handler(nodes, POOL, hub, tls, false, true)
          .handle(socket, Map.of(COOKIE, "cookie"), List.of(receiver));
      return;
    }
    put(socket, protocol.equals("Protocol:Ping") ? "Ping\n" : "Unknown protocol:\n");
    socket.close();
  }

  static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c; (c = in.read()) != '\n'; line.append((char) c)) {
      if (c < 0) throw new EOFException();
      if (c == 0) return "";
    }
    return line.toString().strip();
  }

  static void reply(Socket socket, int code, String headers, String body) throws IOException {
    put(socket, "HTTP/1.1 %d Status\r\n%sContent-Length: %d\r\nConnection: close\r\n\r\n%s".formatted(code, headers, body.length(), body));
    socket.close();
  }

  void ok(Socket socket, String headers) throws Exception {
    if (settings.get("keepalive").equals("0")) {
      reply(socket, 200, headers, "");
      return;
    }
    put(socket, "HTTP/1.1 200 OK\r\n" + headers + "Content-Length: 0\r\n\r\n");
    serveHttp(socket);
  }

  void serveHttp(Socket socket) throws Exception {
    InputStream in = new BufferedInputStream(socket.getInputStream());
    String request = line(in);
    if (request.isEmpty()) {
      reply(socket, 400, "", "Bad Message 400");
      return;
    }
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String header; !(header = line(in)).isEmpty(); ) {
      String[] pair = header.split(":", 2);
      headers.put(pair[0], pair[1].strip());
    }
    if (request.startsWith("GET /jnlpJars/agent.jar ")) {
      byte[] jar = java.nio.file.Files.readAllBytes(hudson.remoting.Which.jarFile(Channel.class).toPath());
      put(socket, "HTTP/1.1 200 OK\r\nContent-Length: " + jar.length + "\r\nConnection: close\r\n\r\n");
      socket.getOutputStream().write(jar);
      socket.close();
      return;
    }
    String page =
        Map.of("/tcpSlaveAgentListener/", "discovery", "/login", "login", "/wsagents/", "ws")
            .getOrDefault(request.split(" ")[1], "");
    String own = settings.getOrDefault(page, "");
    int status = page.isEmpty() ? 404 : Integer.parseInt(own.isEmpty() ? settings.get("status") : own);
    String minimum = "X-Remoting-Minimum-Version: " + settings.get("min") + "\r\n";
    if (status != 200) {
      reply(socket, status, "", "");
    } else if (page.equals("login")) {
      ok(socket, "");
    } else if (page.equals("ws")) {
      upgrade(socket, in, headers, minimum);
    } else {
      String advertised = "X-Jenkins-JNLP-Port: 50000\r\nX-Jenkins-Agent-Protocols: JNLP4-connect, Ping\r\n";
      ok(socket, advertised + "X-Instance-Identity: " + identity + "\r\n" + minimum);
    }
  }

  /** Checks in the order of Jenkins: headers, name, secret, and only then the upgrade. */
  void upgrade(Socket socket, InputStream in, Map<String, String> headers, String minimum) throws Exception {
    String name = headers.get("Node-Name"), secret = headers.get("Secret-Key");
    if (name == null || secret == null || !headers.containsKey(Capability.KEY)) {
      reply(socket, 400, "", "This endpoint is only for use from agent.jar in WebSocket mode");
      return;
    } else if (!nodes.exists(name)) {
      reply(socket, 400, "", "no such agent");
      return;
    } else if (!secret.equals(nodes.getSecretOf(name))) {
      reply(socket, 403, "", "");
      return;
    }
    JnlpConnectionState state = new JnlpConnectionState(null, List.of(receiver));
    state.setRemoteEndpointDescription("loopback");
    state.fireBeforeProperties();
    try {
      state.fireAfterProperties(Map.of("Node-Name", name, "Secret-Key", secret, COOKIE, "cookie"));
    } catch (ConnectionRefusalException e) {
      reply(socket, 400, "", e.getMessage());
      return;
    }
    WebSocket transport = new WebSocket(socket, Capability.fromASCII(headers.get(Capability.KEY)));
    if (!"websocket".equalsIgnoreCase(headers.get("Upgrade"))) {
      reply(socket, 400, "", "only WS connections accepted here");
      return;
    }
    byte[] key = (headers.get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes();
    put(socket,
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            + ("Sec-WebSocket-Accept: " + base64(MessageDigest.getInstance("SHA-1").digest(key)) + "\r\n")
            + (Capability.KEY + ": " + new Capability().toASCII() + "\r\n")
            + (minimum + "Connection-Cookie: cookie\r\n\r\n"));
    state.fireBeforeChannel(new ChannelBuilder(name, POOL));
    state.fireAfterChannel(state.getChannelBuilder().build(transport));
    try (socket) {
      transport.pump(new DataInputStream(in));
    } finally {
      transport.terminate(new ClosedChannelException());
      state.fireChannelClosed(new ClosedChannelException());
    }
  }

  static class WebSocket extends AbstractByteBufferCommandTransport {
    static final int BINARY = 2, CLOSE = 8, PING = 9, PONG = 10;
    final Socket socket;
    final Capability remote;
    boolean closed;

    WebSocket(Socket socket, Capability remote) {
      super(true);
      this.socket = socket;
      this.remote = remote;
    }

    void pump(DataInputStream in) throws Exception {
      for (int op = 0; op != CLOSE; ) {
        op = in.readUnsignedByte() & 15;
        int length = in.readUnsignedByte() & 127;
        length = length == 126 ? in.readUnsignedShort() : length == 127 ? (int) in.readLong() : length;
        byte[] mask = in.readNBytes(4), data = in.readNBytes(length);
        for (int i = 0; i < data.length; i++) data[i] ^= mask[i & 3];
        if (op == CLOSE) closeWrite();
        else if (op == PING) frame(PONG, data);
        else if (op <= BINARY) receive(ByteBuffer.wrap(data));
      }
    }

    synchronized void frame(int op, byte[] data) throws IOException {
      if (closed) return;
      closed = op == CLOSE;
      ByteBuffer frame = ByteBuffer.allocate(data.length + 10).put((byte) (128 | op));
      if (data.length < 126) frame.put((byte) data.length);
      else if (data.length < 65536) frame.put((byte) 126).putShort((short) data.length);
      else frame.put((byte) 127).putLong(data.length);
      socket.getOutputStream().write(frame.put(data).array(), 0, frame.position());
    }

    protected void write(ByteBuffer buffer) throws IOException {
      byte[] data = new byte[buffer.remaining()];
      buffer.get(data);
      frame(BINARY, data);
    }

    public Capability getRemoteCapability() {
      return remote;
    }

    public void closeWrite() throws IOException {
      frame(CLOSE, new byte[] {3, (byte) 232});
    }

    public void closeRead() throws IOException {
      closeWrite();
    }
  }
}
