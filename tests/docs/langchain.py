from tests.docs.shop import SHIPPING, chain_and_parts, shipping_reply


def given():
    return chain_and_parts(SHIPPING, shipping_reply)
