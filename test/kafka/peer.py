"""Confluent's Python client and fastavro. Usage: peer.py PACKAGES FUNCTION < OPTIONS.json"""

import json
import sys

sys.path.insert(0, sys.argv[1])


def exchange(broker, url, topic, schema, values, total):
    """Produces the values, and then gives the topic's first messages as this schema reads them."""
    from confluent_kafka import Consumer, Producer, TopicPartition
    from confluent_kafka.schema_registry import SchemaRegistryClient
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
    from confluent_kafka.serialization import MessageField, SerializationContext

    registry = SchemaRegistryClient({"url": url})
    context = SerializationContext(topic, MessageField.VALUE)
    serialize = AvroSerializer(registry, schema)
    producer = Producer({"bootstrap.servers": broker})
    for value in values:
        producer.produce(topic, serialize(value, context))
    assert producer.flush(50) == 0

    consumer = Consumer({"bootstrap.servers": broker, "group.id": "python", "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, 0, 0)])
    deserialize = AvroDeserializer(registry, schema)
    read = [deserialize(message.value(), context) for message in consumer.consume(total, 50)]
    consumer.close()
    return read


def copy(paths):
    """Decodes each file, and encodes its records again as FILE.python, with the same compression."""
    import fastavro

    for path in paths:
        with open(path, "rb") as source, open(path + ".python", "wb") as target:
            reader = fastavro.reader(source)
            fastavro.writer(target, reader.writer_schema, reader, codec=reader.codec)


json.dump(globals()[sys.argv[2]](**json.load(sys.stdin)), sys.stdout)
