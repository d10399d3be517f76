import java.io.File;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;

/** Decodes each file, and encodes its records again as FILE.java, with the same compression. */
public class Copy {
  public static void main(String[] paths) throws Exception {
    for (String path : paths) {
      try (var reader = new DataFileReader<Object>(new File(path), new GenericDatumReader<>());
          var writer = new DataFileWriter<Object>(new GenericDatumWriter<>())) {
        writer.setCodec(CodecFactory.fromString(reader.getMetaString("avro.codec")));
        writer.create(reader.getSchema(), new File(path + ".java"));
        for (Object record : reader) writer.append(record);
      }
    }
  }
}
