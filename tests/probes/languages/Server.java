/* An HTTP server and its client. Each write to "answers" holds the stack that makes it. */
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.stream.IntStream;

public class Server {
    static FileOutputStream answers;

    static byte[] describe(Throwable here) {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement f : here.getStackTrace())
            text.append(f.getClassName() + "." + f.getMethodName() + " " + f.getFileName() + " "
                    + Math.max(f.getLineNumber(), 0) + "\n");
        return text.toString().trim().getBytes();
    }

    static void answer() {
        try {
            answers.write(describe(new Throwable()));
        } catch (IOException e) {
            throw new RuntimeException(e);
        }
    }

    static int small(int i) { answer(); return i; }

    static synchronized int locked(int i) {
        return i % 2 == 0 ? small(i)
                : small(i + 1);
    }

    static void handle(HttpExchange exchange) throws IOException {
        IntStream.range(0, 6).map(Server::locked).sum();
        exchange.sendResponseHeaders(200, -1);
        exchange.close();
    }

    public static void main(String[] arguments) throws Exception {
        answers = new FileOutputStream("answers");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", Server::handle);
        server.start();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            new URI("http://127.0.0.1:" + server.getAddress().getPort()).toURL().openStream().close();
            if (i % 100 == 50)
                System.gc();
            answer();
        }
        System.exit(0);
    }
}
