from tests.docs.shop import chain_and_parts


def given():
    sentence = "Failed charges are retried in billing/{}.ts."
    return chain_and_parts(sentence.format("queue"), sentence.format("retry"))
