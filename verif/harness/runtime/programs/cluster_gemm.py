"""The host's side of cluster_gemm.cu, for where there is no nvcc. It takes the same argument, and prints the same."""
import functools
import struct
import sys
from pathlib import Path

import driver

M, N, K = 128, 96, 512
BUGS = ["", "early-release", "no-proxy-fence", "local-release", "short-count"]
FLOAT32, BFLOAT16, SWIZZLE_128B = 7, 9, 3


def matrix(rows: int, salt: int) -> list[int]:
    return [(((i + salt) * 2654435761 ^ (i >> 3) * 40503) >> 13 & 7) - 3 for i in range(rows * K)]


def operand_map(values: list[int], box_rows: int) -> bytes:
    address = driver.upload(b"".join(struct.pack("f", value)[2:] for value in values))
    return driver.encode_map(address.value, BFLOAT16, [K, len(values) // K], [2 * K], [64, box_rows],
                             swizzle=SWIZZLE_128B)[1]


def main() -> None:
    driver.start()
    a, b, result = matrix(M, 1), matrix(N, 77), driver.upload(bytes(4 * M * N))
    ptx = (Path(__file__).parents[1] / "images/cluster_gemm.ptx").read_text()
    maps = [operand_map(a, 64), operand_map(b, 16),
            driver.encode_map(result.value, FLOAT32, [N, M], [4 * N], [32, 64])[1]]
    bug = struct.pack("i", BUGS.index("".join(sys.argv[1:])))
    driver.launch(driver.load(ptx, "_Z4gemm14CUtensorMap_stS_S_3Bug"), [*maps, bug], grid=[2, 3], block=[160],
                  cluster=[2], shared=45 << 10)
    got = driver.download(result, 4 * M * N)
    sums = [sum(map(int.__mul__, a[i:i + K], b[j:j + K])) for i in range(0, M * K, K) for j in range(0, N * K, K)]
    wrong = sum(x != y for x, y in zip(struct.unpack(f"{M * N}f", got), sums))
    checksum = functools.reduce(lambda total, byte: (total ^ byte) * 16777619 % 2**32, got, 2166136261)
    print(f"{wrong} wrong, checksum {checksum:08x}")


if __name__ == "__main__":
    main()
