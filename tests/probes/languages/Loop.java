/* Writes a byte as often as it is told. */
public class Loop {
    static void write(java.io.OutputStream out) throws Exception { out.write(0); }

    public static void main(String[] arguments) throws Exception {
        java.io.OutputStream out = new java.io.FileOutputStream("/dev/null");
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
            write(out);
    }
}
