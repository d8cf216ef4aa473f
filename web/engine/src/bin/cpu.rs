fn main() {
    imrad_engine::serve(imrad_engine::on_cpu);
}
