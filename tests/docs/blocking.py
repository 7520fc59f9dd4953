from tests.docs.shop import SHIPPING, chain_and_parts

RETURNS = "Returns are free for members."


def given():
    answer = f"{SHIPPING} Track it at https://shop.test/track. {RETURNS}"
    return chain_and_parts(f"{SHIPPING} {RETURNS}", answer)
