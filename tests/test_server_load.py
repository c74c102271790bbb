from wellkept.evals.load import measure


def test_32_clients_on_two_servers_get_no_error_and_lose_no_write(location):
    result = measure(str(location), clients=32, steps=4, servers=2)
    assert (result["errors"], result["lost_writes"], result["problems"]) == ([], 0, [])
    assert result["acknowledged_writes"] > 50
